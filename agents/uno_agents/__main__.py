"""`python -m uno_agents` is `uno-party`."""

from uno_agents._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
