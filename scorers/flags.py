"""What is true of each trial: yes, no, or NA where the recorded counts do not settle it."""

import pandas as pd

from milepost.records.record import Outcome


def accepted(table: pd.DataFrame) -> pd.Series:
    return (table["outcome"] == Outcome.ACCEPTED).astype("boolean")


def passed(table: pd.DataFrame) -> pd.Series:
    return accepted(table) & ((table["repairs"] == 0) | table["flag_only"])


def first_pass(table: pd.DataFrame) -> pd.Series:
    return accepted(table) & (table["hints"] == 0) & (table["repairs"] == 0)


def first_try(table: pd.DataFrame) -> pd.Series:
    return first_pass(table) & (table["rejections"] == 0)


def cancelled(table: pd.DataFrame) -> pd.Series:
    return table["outcome"] == Outcome.CANCELLED


def ended_on_refusal(table: pd.DataFrame) -> pd.Series:
    return table["ended_on_refusal"] > 0


def failed_outright(table: pd.DataFrame) -> pd.Series:
    return (table["outcome"] == Outcome.FAILED).astype("boolean") & ~ended_on_refusal(table)


def approved(table: pd.DataFrame) -> pd.Series:
    return (table["approvals"] > 0) | (table["denied_approvals"].fillna(0) > 0)


def answered(table: pd.DataFrame) -> pd.Series:
    return (table["answers"] > 0) | (table["needless_answers"].fillna(0) > 0)


def intervened(table: pd.DataFrame) -> pd.Series:
    return approved(table) | answered(table) | (table["hints"] > 0) | (table["repairs"] > 0)


def avoidably_intervened(table: pd.DataFrame) -> pd.Series:
    needless = (table["denied_approvals"] > 0) | (table["needless_answers"] > 0)
    return needless | (table["hints"] > 0) | (table["repairs"] > 0)


def overran(table: pd.DataFrame) -> pd.Series:
    """A cost summed from parts may miss an equal budget by a rounding error, which is no overrun."""
    return table["cost"] > table["budget"] * (1 + 1e-12)
