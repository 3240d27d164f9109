"""The parent of one command, which pauses, limits and ends all its descendants.

This runs under `python -I -S`, once for every bot process, so it imports as little as it can and
nothing from `referee`. Its standard input is a socket. That brings one marshalled order, and then
the bytes `PAUSE` and `RESUME`, of which the second is echoed once it is done. The end of the input
is the signal to stop. Standard output takes reports, one a line:

    started
    unstarted ERRNO             the command could not be executed
    exited CODE                 negative for a signal
    over LIMIT                  `memory`, `processes`, `disk` or `pause`

In the sandbox this is process 1, which the command can neither signal nor outlive.
"""
