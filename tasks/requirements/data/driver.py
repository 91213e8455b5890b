import sys
from copy import deepcopy

sys.path.insert(0, ".")


def handle(request):
    return [[attempt(account, month) for month in months] for account, months in request]


def attempt(account, month):
    """An invoice, or the name of what went wrong."""
    try:
        import billing

        lines = billing.invoice(deepcopy(account), month)
        if all(type(name) is str and type(cents) is int for name, cents in lines.items()):
            return dict(lines)
        return "TypeError"
    except BaseException as error:
        return next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
