"""The words and images in a request."""

import json
from hashlib import sha256

IMAGE_TOKENS = 1000
_IMAGES = ("image", "image_url", "input_image")


def quarter_of_bytes(text: str) -> int:
    return len(text.encode()) // 4


def strings(value: object) -> list[str]:
    if isinstance(value, dict):
        is_image = value.get("type") in _IMAGES
        value = [] if is_image else [each for key, each in value.items() if key != "cache_control"]
    if isinstance(value, list):
        return [text for each in value for text in strings(each)]
    return [value] if isinstance(value, str) else []


def images(value: object) -> list[dict]:
    if isinstance(value, dict):
        return [value] if value.get("type") in _IMAGES else images(list(value.values()))
    return [image for each in value for image in images(each)] if isinstance(value, list) else []


def signature(messages: list[dict]) -> str:
    """Binds a thinking block to the conversation before it, as the real API does."""
    return sha256("".join(strings(messages)).encode()).hexdigest()


def as_text(arguments: dict | str) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def halves(text: str) -> list[str]:
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]
