import pytest

from rejoinder.testing import assert_coherent


def test_a_reply_in_another_language_than_the_users_fails_the_assertion():
    with pytest.raises(AssertionError, match="another language than the user's"):
        assert_coherent(["Where do you live?"], "私は東京の渋谷区に住んでいます。とても便利なところです。")
