"""The top-level modules that a Python file imports."""

import ast
import threading
import warnings

MAX_BYTES = 1024**2
SOURCE_NAME = "<submitted>"
# One syntax tree at a time: each can be a few hundred times its source, and some CPythons share the parser's state.
_PARSING = threading.Lock()


def imported_modules(source: bytes) -> set[str]:
    names = set()
    with _PARSING:
        warnings.filterwarnings("ignore", module=SOURCE_NAME)
        try:
            module = ast.parse(source, SOURCE_NAME)
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError("it is not valid Python") from None
        for node in ast.walk(module):
            match node:
                case ast.Import():
                    names |= {alias.name for alias in node.names}
                case (
                    ast.ImportFrom(module=str(name), level=0)
                    | ast.Call(
                        func=ast.Name(id="__import__" | "import_module") | ast.Attribute(attr="import_module"),
                        args=[ast.Constant(value=str(name)), *_],
                    )
                ):
                    names.add(name)
    return {name.partition(".")[0] for name in names} - {""}
