import os
import pickle
import uuid

import pytest
from conftest import any_file_contains, needs_fork

import mnemolog

QUIET = {"embedder": None, "background": False}
OLD, NEW = "1" * 64, "2" * 64


def finds(store, user, word):
    return any(word in hit.text for hit in store.user(user).recall(word))


def test_a_keyring_encrypts_the_store_and_rotates(folder, tmp_path, monkeypatch):
    keyring = tmp_path / "keys"
    with mnemolog.Store(folder, keyring=keyring, master_key=OLD, **QUIET) as store:
        store.user("ana").remember("walnuts")
        store.backup(tmp_path / "backup")
    assert not any_file_contains(tmp_path, "walnuts")
    with pytest.raises(mnemolog.InvalidError, match="encrypted"):
        mnemolog.Store(folder, **QUIET)

    assert mnemolog.rotate_master_key(NEW, keyring=keyring, master_key=bytes.fromhex(OLD)) == 2

    with pytest.raises(mnemolog.InvalidError, match="does not open"):
        mnemolog.Store(folder, keyring=keyring, master_key=OLD, **QUIET)
    monkeypatch.setenv("MNEMOLOG_KEYRING", str(keyring))
    monkeypatch.setenv("MNEMOLOG_MASTER_KEY", f"{OLD},{NEW}")
    mnemolog.restore(tmp_path / "backup", tmp_path / "restored", ledger="waived")
    pickled = pickle.dumps(mnemolog.Store(tmp_path / "restored", **QUIET))
    assert finds(pickle.loads(pickled), "ana", "walnuts")
    assert NEW.encode() not in pickled


def test_a_plain_store_is_encrypted_with_its_anchors_and_receipts(folder, tmp_path):
    keys = {"keyring": tmp_path / "keys", "master_key": OLD}
    with mnemolog.Store(folder, **QUIET) as store:
        store.user("ana").remember("walnuts")
        store.user("ana").remember("pecans", key="p")
        receipt, anchor = store.user("ana").forget(key="p"), store.anchor()

    assert mnemolog.encrypt(folder, tmp_path / "encrypted", **keys).users == 1

    assert not any_file_contains(tmp_path / "encrypted", "walnuts")
    with mnemolog.Store(tmp_path / "encrypted", **keys, **QUIET) as store:
        assert finds(store, "ana", "walnuts")
        assert not store.verify(anchor=anchor).findings
        assert not store.verify_receipt(receipt).findings
    with pytest.raises(mnemolog.InvalidError, match="keyring"):
        mnemolog.encrypt(folder, tmp_path / "other")


def test_a_store_that_does_not_open_is_salvaged(folder, caplog):
    with mnemolog.Store(folder, **QUIET) as store:
        store.user("ana").remember("walnuts")
    (folder / "FORMAT").unlink()
    with pytest.raises(mnemolog.CorruptError, match="salvage"):
        mnemolog.Store(folder, **QUIET)

    assert mnemolog.salvage(folder) == []

    assert "FORMAT" in caplog.text
    with mnemolog.Store(folder, **QUIET) as store:
        assert finds(store, "ana", "walnuts")


def test_a_key_service_loses_the_key_of_an_erased_user(folder):
    class Service(dict):
        def create(self, id):
            return self.setdefault(id, os.urandom(32))

        def destroy(self, id):
            self.pop(id, None)

    service = Service()
    with mnemolog.Store(folder, key_store=service, **QUIET) as store:
        store.user("ana").remember("walnuts")
        assert finds(store, "ana", "walnuts")
        assert len(service) == 2
        store.forget_users("ana")
    assert len(service) == 1
    with pytest.raises(mnemolog.InvalidError, match="not this store's"):
        mnemolog.Store(folder, key_store=Service(), **QUIET)


@pytest.mark.parametrize("options", [{"master_key": OLD}, {"keyring": "keys", "master_key": "abc"}])
def test_half_a_key_makes_no_store(folder, options):
    with pytest.raises(mnemolog.InvalidError):
        mnemolog.Store(folder, **options, **QUIET)
    assert not folder.exists()


@pytest.mark.skipif("MNEMOLOG_TEST_S3" not in os.environ, reason="needs wal/scripts/with-s3")
@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_encrypted_store_in_a_bucket_works_in_a_child_of_fork():
    prefix = f"s3://test/python/{uuid.uuid4()}"
    service = {
        "endpoint": os.environ["MNEMOLOG_TEST_S3"],
        "access_key_id": "test",
        "secret_access_key": "test-secret",
    }
    keys = {"keyring": f"{prefix}/keys", "master_key": OLD}
    with mnemolog.Store(f"{prefix}/store", object_storage=service, **keys, **QUIET) as store:
        store.user("ana").remember("walnuts")
        if (child := os.fork()) == 0:
            try:
                store.user("ana").remember("pecans")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        assert finds(store, "ana", "walnuts")
        assert finds(store, "ana", "pecans")
