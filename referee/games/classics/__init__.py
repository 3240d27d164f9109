"""War, Memory and Old Maid, with the TIC cards."""
