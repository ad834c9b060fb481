"""Lets `python -m foldwise` stand for the command."""

from foldwise.cli import main

if __name__ == "__main__":
    main()
