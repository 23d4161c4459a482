"""`python -m lucrum`."""

from lucrum.cli import main

if __name__ == "__main__":
    main()
