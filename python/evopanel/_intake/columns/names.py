"""What a column's name suggests, for the few matters of which its values say nothing."""

import re
from functools import lru_cache

_PERSON = r"(subject|subj|sub|patient|pat|pt|participant|person|sample|record|case|study|row|serial)"
_ID = re.compile(
    rf"id|ids|(.* )?(identifier|rid|ptid|mrn|eid|pid|uid)|id .*|(.* )?{_PERSON} ?id"
    rf"|{_PERSON} ?(no|nr|num|number|code|name)"
    r"|(.* )?(hospital|nhs|mr|lab|chart|screening|specimen|accession|record|fall|patienten|probanden)"
    r" ?(no|nr|num|number|nummer)|accession|barcode|specimen"
    r"|subject|subj|patient|participant|person|sample|record|name|row|rownames|index|unnamed (0|column 1)"
)
# Such as "NACCID" and "family id", but not amyloid, uric acid or carotid.
_ENDS_IN_ID = re.compile(
    r".* ids?|[a-z]{2,}(?<!o)(?<!ac)(?<!lip)(?<!flu)(?<!cov)(?<!val)(?<!ot)(?<!pt)(?<!rb)(?<!ap)id"
)
_SHARED = re.compile(r"site|cent(er|re)|hospital|clinic|scanner|visit|event|batch|plate|cohort|rater")
_SITE = re.compile(r"(site|cent(er|re)|hospital|scanner)( id| code| name)?")
_DATE = re.compile(r"(^| )(\w*(?<!u)date|\w*datum|\w*dt|dob)( |$)")
_NUISANCE = re.compile(
    r"(age|sex|gender|male|female)( (at|in|years?|yrs?|baseline|bl|\d+)( .*)?)?|pt(gender|educat)"
)
_AMOUNT = re.compile(r"age\b|pteducat")
# What happened after baseline, and what describes the record or the scan instead of the person.
_NO_PREDICTOR = re.compile(
    r"time|years|months|days|age ?(at )?(dem|dx|diag|onset|conv).*"
    r"|.*\b(follow ?up|fu ?time|surv(ival)?|deaths?|died|dead"
    r"|censor\w*|conver(sion|ted|ter)|last (seen|visit|contact)|(time|days|months|years) to (?!peak)"
    r"|surface holes|euler|qc|(tele)?phone|zip|post ?code)\b.*"
)


@lru_cache(100_000)
def words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("#", " no ")
    return " ".join(re.findall(r"[a-z]+|\d+", spaced))


def named_like_id(name: str) -> bool:
    return bool(_ID.fullmatch(words(name)) or _ENDS_IN_ID.fullmatch(words(name)))


def named_like_person(name: str) -> bool:
    return named_like_id(name) and not _SHARED.search(words(name))


def may_name_a_score(name: str) -> bool:
    """Such as "odor id" or the German "Chlorid", of which only the values can tell."""
    return named_like_person(name) and not _ID.fullmatch(words(name))


def named_like_site(name: str) -> bool:
    return bool(_SITE.fullmatch(words(name)))


def named_like_date(name: str) -> bool:
    return bool(_DATE.search(words(name)))


def named_like_nuisance(name: str) -> bool:
    return bool(_NUISANCE.fullmatch(words(name))) and not named_like_no_predictor(name)


def named_like_age(name: str) -> bool:
    return "age" in words(name).split()


def named_like_amount(name: str) -> bool:
    return bool(_AMOUNT.match(words(name)))


def named_like_no_predictor(name: str) -> bool:
    return bool(_NO_PREDICTOR.fullmatch(words(name)))
