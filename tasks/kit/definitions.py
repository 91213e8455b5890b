"""What a source file defines, and the names and texts in it. Python is parsed, and other languages go by patterns."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

HASH_COMMENTS = (".py", ".rb", ".sh", ".ex", ".exs", ".pl", ".r")
SLASH_COMMENTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".scala", ".swift", ".cs")
CODE = (*HASH_COMMENTS, *SLASH_COMMENTS, ".c", ".h", ".cc", ".cpp", ".hpp", ".php")
WORD = re.compile(r"[A-Za-z_]\w*")
_TEXT = r"""(?P<long>\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3})|(?P<text>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`\n]*`)"""
_HASH, _SLASH = re.compile(rf"{_TEXT}|#.*"), re.compile(rf"{_TEXT}|//.*|/\*[\s\S]*?(?:\*/|\Z)")
_DECLARATION = re.compile(
    r"""\b(?:function\*?|class|def|func(?:\ \([^)]*\))?|fn|fun|interface|type|struct|enum|trait)\ +(\w+)
      | ^(?:export\ |pub\ )?(?:const|let|var|static)\ (\w+)
      | \b(?:exports|prototype)\.(\w+)\ *=(?!=)
      | \b(?:public|protected)\ [^=(]*?(\w+)\ *\(
      | ^\s+(?:async\ |static\ )*(?!(?:if|for|while|switch|catch|function)\b)(\w+)\([^()]*\)(?::[^{]+)?\ \{$""",
    re.VERBOSE,
)
MAX_LINE = 500

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Definition:
    path: str
    owner: str  # its class, if it has one
    name: str
    signature: str
    doc: str = ""

    @property
    def called(self) -> str:
        """The name by which a test uses it."""
        return self.owner if self.owner and is_special(self.name) else self.name


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_private(name: str) -> bool:
    return name.startswith("_") and not is_special(name) and bool(name.strip("_"))


def split_code(path: str, text: str) -> tuple[str, list[str]]:
    """The code without its comments and texts, and the texts of one line."""
    texts = []

    def blank(found: re.Match[str]) -> str:
        texts.extend([found["text"][1:-1]] if found["text"] else [])
        return " "

    return (_HASH if path.lower().endswith(HASH_COMMENTS) else _SLASH).sub(blank, text), texts


def parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def definitions(path: str, text: str) -> list[Definition]:
    if path.endswith(".py") and (module := parsed(text)):
        return list(_in_python(path, "", module.body))
    lines = (line.rstrip() for line in text.splitlines() if len(line) <= MAX_LINE)
    declared = ((line, _DECLARATION.search(split_code(path, line)[0])) for line in lines if line.lstrip()[:1] != "*")
    return [
        Definition(path, "", next(filter(None, found.groups())), line.partition("{")[0].strip())
        for line, found in declared
        if found
    ]


def _in_python(path: str, owner: str, body: list[ast.stmt]) -> Iterator[Definition]:
    for node in body:
        if isinstance(node, Function):
            marks = "".join(f"@{ast.unparse(it)} " for it in node.decorator_list)
            head = (
                f"{marks}{'async ' * isinstance(node, ast.AsyncFunctionDef)}def {node.name}({ast.unparse(node.args)})"
            )
            yield Definition(path, owner, node.name, head, ast.get_docstring(node) or "")
        elif isinstance(node, ast.ClassDef):
            bases = f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
            yield Definition(path, owner, node.name, f"class {node.name}{bases}", ast.get_docstring(node) or "")
            yield from _in_python(path, node.name, node.body)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (Definition(path, owner, it.id, f"{it.id} = ...") for it in targets if isinstance(it, ast.Name))
        elif isinstance(node, ast.If | ast.Try):
            yield from _in_python(path, owner, [*node.body, *node.orelse])
