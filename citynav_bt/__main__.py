"""Runs the command line as `python -m citynav_bt`."""

from citynav_bt.cli import main

if __name__ == "__main__":
    main()
