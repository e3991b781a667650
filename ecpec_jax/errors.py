"""The one exception that the commands show without a traceback."""


class EcpecError(Exception):
    """A problem that the user can fix. The message is one line, and names the file and place where there is one."""
