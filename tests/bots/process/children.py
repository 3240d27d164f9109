"""What the tests of `ChildProcess` run in one."""


def evaluate(parent):
    while True:
        parent.send(eval(parent.receive()))
