"""What holds of the kernel family for any seed, with no toolchain."""

import struct
from random import Random

import pytest

from milepost.tasks.kernel.checks import power_cuts
from milepost.tasks.kernel.checks.history import FREE_SECTORS, History
from milepost.tasks.kernel.checks.probe import SCENARIO, SYMPTOM
from milepost.tasks.kernel.checks.volume import ENTRIES, SECTOR, DamagedError, Reader
from milepost.tasks.kernel.design import draw_abi
from milepost.tasks.kernel.folder import DATA, SLIPS, context, reference, slipped
from milepost.tasks.kernel.stages import STAGES

ABIS = [draw_abi(Random(seed)) for seed in range(16)]
NUMBERED = list(enumerate(STAGES, start=1))


def specification(abi, number):
    return DATA.render(f"specs/{STAGES[number - 1].id}.md.j2", context(abi, number))


@pytest.mark.parametrize(("number", "rule"), [(number, rule) for number, it in NUMBERED for rule in it.rules])
def test_each_rule_occurs_both_ways_and_changes_both_the_specification_and_the_reference(number, rule):
    assert {abi.rules[rule] for abi in ABIS} == {False, True}
    abi = ABIS[0]
    twin = abi._replace(rules=abi.rules | {rule: not abi.rules[rule]})
    assert specification(abi, number) != specification(twin, number)
    assert reference(abi, number) != reference(twin, number)


def test_each_call_and_error_is_numbered_in_the_specification_that_brings_it():
    for abi in ABIS:
        for number, stage in NUMBERED:
            text = specification(abi, number)
            assert all(f"| {abi.calls[name]} | `{name}(" in text for name in stage.calls)
            lines = text.splitlines()
            assert all(any(name in it and str(abi.errors[name]) in it for it in lines) for name in stage.errors)


def test_every_near_miss_fits_the_reference_of_any_seed():
    for abi in ABIS:
        for number, stage in NUMBERED:
            assert slipped(abi, number, SLIPS[stage.id]) != reference(abi, number)


def test_every_scenario_is_found_and_every_expectation_has_a_symptom():
    probes = DATA.render_folder("probes", context(ABIS[0], len(STAGES)))
    text = "\n".join(it for name, it in probes.items() if name != "prelude.c")
    assert len(SCENARIO.findall(text)) == text.count("SCENARIO(") > 25
    assert [line for line in text.splitlines() if "EXPECT(" in line and not SYMPTOM.search(line)] == []


@pytest.mark.parametrize("changes", [False, True])
def test_a_drawn_disk_reads_back_as_its_files_with_the_promised_room(changes):
    for seed, abi in enumerate(ABIS):
        history = History(abi, Random(seed), 1, changes=changes)
        files, used = Reader(abi).read(history.disk)
        assert files == history.states[0]
        assert len(history.disk) - len(used) == FREE_SECTORS
        assert (max(map(len, history.states)) == ENTRIES) == changes


def test_a_disk_with_no_sound_anchor_is_damaged():
    history = History(ABIS[0], Random(0), 1, changes=False)
    with pytest.raises(DamagedError):
        Reader(ABIS[0]).read(history.disk | {0: bytes(SECTOR), 1: bytes(SECTOR)})


class TestPowerCuts:
    """One change, which empties the volume by way of a new directory sector."""

    abi = ABIS[0]
    history = History(abi, Random(0), 1, changes=False)

    def judge(self, order):
        disk, abi = self.history.disk, self.abi
        free = min(disk.keys() - Reader(abi).read(disk)[1])
        fields = {"generation": struct.pack("<I", 1), "sectors": struct.pack("<I", len(disk))}
        fields["directory"] = struct.pack("<I28x", free)
        body = (abi.disk_magic.encode() + b"".join(fields[it] for it in abi.anchor_fields)).ljust(SECTOR - 4, b"\0")
        anchor = body + struct.pack("<I", abi.checksum(body))
        older = 0 if Reader(abi).read(disk | {0: bytes(SECTOR)})[0] else 1
        writes = {"d": (free, bytes(SECTOR)), "a": (older, anchor), "n": (1 - older, anchor)}
        log = bytes(SECTOR)
        for step in order:
            if step == "|":
                log += struct.pack("<3Q", 0, 0, power_cuts.FLUSH).ljust(SECTOR, b"\0")
            else:
                log += struct.pack("<3Q", writes[step][0], 1, 0).ljust(SECTOR, b"\0") + writes[step][1]
        return power_cuts.complaint(abi, disk, [self.history.states[0], {}], power_cuts.batches(log))

    @pytest.mark.parametrize("order", ["d|a|", "|dd||a||"])
    def test_a_change_that_is_flushed_before_and_after_its_anchor_is_safe(self, order):
        assert self.judge(order) is None

    @pytest.mark.parametrize(
        ("order", "complaint"),
        [("da|", "half made"), ("d|a", "lost a change"), ("", "lost a change"), ("d|n|", "from outside")],
    )
    def test_any_other_order_is_not(self, order, complaint):
        assert complaint in self.judge(order)
