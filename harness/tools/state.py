"""A saved tree holds the agent's files and the tools' state. No sandbox of the agent's is ever given both."""

from milepost.records.workspaces.tree import TOOL_STATE, Entry, Kind, Tree, without

_PREFIX = f"{TOOL_STATE}/"


def joined(work: Tree, state: Tree) -> Tree:
    """Whatever `work` has under the state's name is dropped."""
    folder = {TOOL_STATE: Entry(Kind.FOLDER)} if state else {}
    return {**work_in(work), **folder, **{_PREFIX + path: entry for path, entry in state.items()}}


def work_in(tree: Tree) -> Tree:
    return without(tree, [TOOL_STATE]) if TOOL_STATE in tree else tree


def state_in(tree: Tree) -> Tree:
    return {path.removeprefix(_PREFIX): entry for path, entry in tree.items() if path.startswith(_PREFIX)}
