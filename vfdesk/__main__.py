"""`vfdesk` opens the window; with arguments it runs a command."""


def main() -> None:
    from vfdesk.cli.app import app

    app()


if __name__ == "__main__":
    main()
