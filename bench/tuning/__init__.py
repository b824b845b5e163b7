"""Search a solver's parameters on a suite, and judge the result on instances held out."""
