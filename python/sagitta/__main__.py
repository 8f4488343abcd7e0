"""The command `sagitta`, for a package that pip has installed."""

import os
import signal
import sys

from ._library import PREFIX


def main() -> None:
    # Python ignores these two, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    own = PREFIX / "bin" / "sagitta"
    command = str(own) if PREFIX.exists() else "sagitta"
    os.execvp(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
