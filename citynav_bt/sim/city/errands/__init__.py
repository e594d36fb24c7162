"""The episodes of city@2: seven kinds of instruction, each with its course and its true plan."""
