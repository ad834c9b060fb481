"""What a column's name suggests that it holds."""

import re

_UNIT = (
    "patient|pat|pt|subject|subj|participant|person|user|customer|client|respondent|individual|"
    "animal|donor"
)
_ENTRY = "case|record|row|sample|seq|obs|serial"
_NUMBERED = "no|nr|num|number|code|key"
_IDENTIFIER = re.compile(
    r"(.* )?(id|uid|uuid|guid|mrn|identifier|eid)|id .*|pid|seqn|row ?names?|"
    rf"(u|study|hadm|stay)?({_UNIT}|{_ENTRY}|study|visit|fam|family|hh|household)id|"
    rf"({_UNIT})( name)?|({_UNIT}|{_ENTRY}|id) ?({_NUMBERED})"
)
_COUNTER = re.compile(
    rf"index|no|nr|{_ENTRY}|child|student|pupil|worker|employee|household|rat|mouse|chick|dog|pig|cow"
)
_POSTCODE = re.compile(r"(.* )?(zip|post(al)?) ?(code)?")
_TIME = re.compile(
    r"(.* )?(date|datetime|timestamp|datum|fecha|year|yr|jahr|année|año|ano)( .*)?|"
    r"time|t|month|week|day|quarter|period|hour|wave"
)
_AMOUNT = re.compile(
    r"(n|num|no|number) .+|.*\b(count|age|years|months|weeks|days|hours|dose|score|children)\b.*"
)
_MEASURE = re.compile(
    r"x|.*\b(minutes?|seconds?|duration|tenure|experience|height|weight|mass|length|width|depth|"
    r"dist(ance)?|altitude|elevation|diameter|radius|area|volume|size|angle|speed|load|force|"
    r"pressure|voltage|temp(erature)?|conc(entration)?|dosage|level|percent(ile|age)?|pct|rate|"
    r"price|cost|income|amount|quantity|units|[mck]?[mg]|ml)\b.*"
)
_SITE = re.compile(r"(.* )?(site|centre|center|hospital|clinic|cohort|study)( (id|name|code))?")

_ENDPOINT = (
    "event|death|died|dead|deceased|mort(ality)?|rel(apsed?)?|recur(rence|red)?|"
    "progress(ion|ed)|fail(ure|ed)?|os|[pdre]fs|dss"
)
_NO_EVENT = "cens(or(ed|ing)?)?|alive|surv(ival|ived)?"
_STATUS = re.compile(rf"(.* )?({_ENDPOINT}|{_NO_EVENT}|\w*stat(us)?|delta|outcome)( ?\d| .*)?")
_SPAN = "times?|t|duration|dur|days?|weeks?|wks|months?|mos?|mths|years|yrs"
_WATCHED = rf"{_ENDPOINT}|{_NO_EVENT}|fu|fup|follow(ed)?|observed|observation|obs|risk|tte"
_FLAG = "status|vital|is|ind(icator)?|flag|any|delta|outcome"
_FILLER = r"to|until|till|of|in|at|up|last|first|overall|free|total|length|or|\d"


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def names_an_identifier(name: str) -> bool:
    """Recognise names such as PatientID or subject."""
    return _IDENTIFIER.fullmatch(_words(name)) is not None


def names_a_counter(name: str) -> bool:
    """Recognise names such as index or No, which are identifiers in some tables only."""
    return _COUNTER.fullmatch(_words(name)) is not None


def names_a_postcode(name: str) -> bool:
    """Recognise names such as zip, whose labels look like serial numbers."""
    return _POSTCODE.fullmatch(_words(name)) is not None


def names_a_time(name: str) -> bool:
    """Recognise names such as year or visit_date."""
    return _TIME.fullmatch(_words(name)) is not None


def calendar_part(name: str) -> str | None:
    """Return the unit in names such as day or month_of_year, whose numbers come round again."""
    found = re.search(r"\b(hour|day|date|week|month|quarter)\b", _words(name))
    return found[1].replace("date", "day") if found else None


def names_an_amount(name: str) -> bool:
    """Recognise names such as n_children, whose few whole numbers are not codes."""
    return _AMOUNT.fullmatch(_words(name)) is not None or names_a_time(name)


def names_a_measure(name: str) -> bool:
    """Recognise names such as age or depth_cm, which may well run 1, 2, 3 in an experiment."""
    return _MEASURE.fullmatch(_words(name)) is not None or names_an_amount(name)


def names_a_site(name: str) -> bool:
    """Recognise names such as hospital."""
    return _SITE.fullmatch(_words(name)) is not None


def names_a_status(name: str) -> bool:
    """Recognise names and labels such as died or censored, which say how a follow-up ended."""
    return _STATUS.fullmatch(_words(name)) is not None


def names_only_a_status(name: str) -> bool:
    """Recognise names such as death or os_status, but not smoking_status or heart_failure."""
    rest = rf"(?:{_ENDPOINT}|{_NO_EVENT}|{_FILLER}|{_FLAG})"
    letters = _words(name).replace(" ", "")
    if re.fullmatch(r"[a-z]{1,2}stat", letters):
        return True
    return len(letters) <= 40 and names_a_status(name) and bool(re.fullmatch(f"{rest}+", letters))


def names_an_endpoint(name: str) -> bool:
    """Recognise names such as relapsed, which say what happened."""
    return re.search(rf"\b({_ENDPOINT}|{_NO_EVENT}|vital)\d?\b", _words(name)) is not None


def names_a_start(name: str) -> bool:
    """Recognise names such as tstart, from which a row is at risk."""
    return bool(
        re.fullmatch(r"(t|time|age)? ?(start|entry|enter|begin|0) ?(time|age)?", _words(name))
    )


def names_no_event(name: str) -> bool:
    """Recognise names such as censored or alive, whose 1 would say that nothing happened."""
    return (
        re.fullmatch(r"(.* )?(censored|cnsr|alive|survived|event free)", _words(name)) is not None
    )


def may_name_no_event(name: str) -> bool:
    """Recognise names such as cens, whose 1 means the event in some tables, and in others none."""
    return re.search(rf"\b({_NO_EVENT})\b", _words(name)) is not None


def may_count_survivors(name: str) -> bool:
    """Recognise names such as censored or status, whose 1 may mean that nothing happened."""
    return re.search(rf"{_NO_EVENT}|stat|outcome", _words(name)) is not None


def names_a_span(name: str, status: str) -> bool:
    """Recognise names such as days or rtime, which give a length of time and no other subject."""
    letters, own = _words(name).replace(" ", ""), _own_words(status)
    if len(letters) > 40:
        return False
    rest = rf"(?:{_SPAN}|{_WATCHED}|{_FILLER}|{own})"
    is_span = re.fullmatch(rf"{rest}*(?:{_SPAN}){rest}*|[a-z]{{1,2}}time", letters)
    return bool(is_span or re.fullmatch(rf"[a-z]{{1,2}}(?:{own})", letters))


def names_a_follow_up(name: str, status: str) -> bool:
    """Recognise names such as futime or days_to_death, which say what the time is of."""
    letters = _words(name).replace(" ", "")
    if re.fullmatch(r"(follow(ed)?up|fup?|tt[edpr]|os|[pdre]fs|surv(ival)?)\d*", letters):
        return True
    is_watched = re.search(rf"{_WATCHED}|{_own_words(status)}", letters)
    return bool(is_watched and re.search(_SPAN, letters)) and names_a_span(name, status)


def _own_words(status: str) -> str:
    """Return a pattern for the words of a status's name."""
    return "|".join(word for word in _words(status).split() if word[1:].isalpha()) or "status"
