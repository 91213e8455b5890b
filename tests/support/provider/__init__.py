"""A scripted model provider on loopback: Chat Completions, Responses and Messages, streamed or not."""

from support.provider.bill import RATES, rates_for
from support.provider.script import KEY, MODEL, PROTOCOLS, Fail, Fault, Say, call, submit
from support.provider.server import Provider, environment
from support.provider.text import IMAGE_TOKENS, quarter_of_bytes, strings

__all__ = [
    "IMAGE_TOKENS",
    "KEY",
    "MODEL",
    "PROTOCOLS",
    "RATES",
    "Fail",
    "Fault",
    "Provider",
    "Say",
    "call",
    "environment",
    "quarter_of_bytes",
    "rates_for",
    "strings",
    "submit",
]
