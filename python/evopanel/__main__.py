"""`python -m evopanel`, for where pip's folder of commands is not on the PATH."""

from evopanel._cli import main

if __name__ == "__main__":
    main()
