from host import MemoryDisk


def test_a_power_cut_drops_unsynced_bytes():
    disk = MemoryDisk()
    disk.append("a", b"safe")
    disk.sync("a")
    disk.sync_directory()
    disk.append("a", b" and not")
    disk.power_cut()
    assert disk.read("a") == b"safe"


def test_a_new_file_needs_the_directory_synced():
    disk = MemoryDisk()
    disk.append("a", b"synced")
    disk.sync("a")
    disk.power_cut()
    assert disk.names() == []
