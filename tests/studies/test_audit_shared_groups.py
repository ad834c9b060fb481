"""People who were seen at several sites, followed through the messages as a user would."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw

PERSON, SITE = np.repeat(np.arange(90), 3), np.tile(np.arange(3), 90)


def visits():
    """Each person has an outcome of their own, which only knowing them could predict."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(90, 4))[PERSON] + 0.01 * rng.normal(size=(270, 4))
    return pd.DataFrame(values, columns=list("abcy")).assign(patient_id=PERSON, site=SITE)


def audited(sites=SITE, **keywords):
    table = visits()
    return fw.audit(KNeighborsRegressor(1), table[list("abc")], table.y, sites, cv=3, **keywords)


def test_the_first_remedy_stops_the_leak():
    assert audited().scenarios["leave_site_out"].score < 0.01
    with pytest.raises(fw.FoldwiseError, match="leaves out 180 of the 270 rows") as refusal:
        audited(groups=PERSON)
    remedy = re.findall(r"shared_groups='([\w-]+)'", str(refusal.value))[0]
    audit = audited(groups=PERSON, shared_groups=remedy)
    assert audit.n == 90 and min(each.n for each in audit.sites) > 15
    assert audit.scenarios["leave_site_out"].score > 1
    assert "leaves out 180 of the 270 rows" in audit.notes[0]


def test_the_second_is_as_good_as_numbering_people_once():
    sites = PERSON // 30
    found = audited(sites, groups=PERSON % 30, shared_groups="separate")
    shuffled = audited(sites, groups=PERSON % 30 * 3 + sites)
    assert found.to_dict() == shuffled.to_dict()


def test_a_few_strays_are_left_out_without_asking():
    sites = np.r_[1, PERSON[1:] // 30]
    audit = audited(sites, groups=PERSON)
    assert audit.n in (268, 269) and "The rows of 1 group are at different sites" in audit.notes[0]


def test_a_site_that_loses_all_its_rows_is_dropped():
    sites = np.r_[9, PERSON[1:] // 30]
    audits = (audited(sites, groups=PERSON, random_state=seed) for seed in range(9))
    audit = next(each for each in audits if len(each.sites) == 3)
    assert "That leaves no rows at 9." in audit.notes


@pytest.mark.parametrize("naming", [[], ["--group", "patient_id"]])
def test_the_command_takes_its_own_advice(command, tmp_path, naming):
    visits().to_csv(tmp_path / "t.csv", index=False)
    line = ["audit", tmp_path / "t.csv", "--target=y", "--site=site", "--cv=3", "--json", *naming]
    status, _, err = command(*line)
    assert status == 2
    for remedy, n in zip(
        re.findall(r"--shared-groups\s+([\w-]+)", err)[-2:], (90, 270), strict=True
    ):
        status, out, _ = command(*line, "--shared-groups", remedy)
        assert (status, json.loads(out)["n"]) == (0, n)
