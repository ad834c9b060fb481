"""What a column's name suggests that it holds."""

import re

_UNIT = "patient|pat|pt|subject|subj|participant|person|user|customer|client|case|record|row|sample"
_IDENTIFIER = re.compile(
    r"(.* )?(id|uid|uuid|guid|mrn|identifier|eid)|id .*|pid|seqn|index|obs|no|nr|serial|"
    rf"(u|study|hadm|stay)?({_UNIT}|study|visit)id|({_UNIT})( ?(no|nr|num|number|code|key))?"
)
_TIME = re.compile(
    r"(.* )?(date|datetime|timestamp|datum|fecha|year|yr|jahr|année|año|ano)( .*)?|"
    r"time|t|month|week|day|quarter|period|hour|wave"
)
_AMOUNT = re.compile(
    r"(n|num|no|number) .+|.*\b(count|age|years|months|weeks|days|hours|dose|score|children)\b.*"
)
_SITE = re.compile(r"(.* )?(site|centre|center|hospital|clinic|cohort|study)( (id|name|code))?")


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def names_an_identifier(name: str) -> bool:
    """Recognise names such as PatientID or subject."""
    return _IDENTIFIER.fullmatch(_words(name)) is not None and name != "NO"  # nitric oxide


def names_a_time(name: str) -> bool:
    """Recognise names such as year or visit_date."""
    return _TIME.fullmatch(_words(name)) is not None


def names_an_amount(name: str) -> bool:
    """Recognise names such as n_children, whose few whole numbers are not codes."""
    return _AMOUNT.fullmatch(_words(name)) is not None or names_a_time(name)


def names_a_site(name: str) -> bool:
    """Recognise names such as hospital."""
    return _SITE.fullmatch(_words(name)) is not None
