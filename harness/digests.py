"""Digests of settings, which must stay the same from release to release."""

import hashlib
from collections.abc import Mapping

import msgspec


def digest_of_settings(settings: object) -> str:
    """Defaults are left out, so that a field which a later release adds changes nothing."""
    return f"sha256:{hashlib.sha256(msgspec.json.encode(_chosen(settings), order='sorted')).hexdigest()}"


def _chosen(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        given = ((field, getattr(value, field.name)) for field in msgspec.structs.fields(value))
        return {field.name: _chosen(it) for field, it in given if it != _default(field)}
    if isinstance(value, Mapping):
        return {key: _chosen(it) for key, it in value.items()}
    return [_chosen(it) for it in value] if isinstance(value, list | tuple) else value


def _default(field: msgspec.structs.FieldInfo) -> object:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
