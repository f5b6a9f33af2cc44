"""The one exception that reaches users as a message instead of a traceback."""


class DyadscopeError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


def missing_extra(purpose: str, extra: str) -> DyadscopeError:
    return DyadscopeError(
        f"{purpose} needs the {extra} extra. Install dyadscope again with it, as in "
        f'pip install ".[{extra}]".'
    )
