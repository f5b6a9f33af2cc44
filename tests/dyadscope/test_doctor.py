from dyadscope import wiring
from dyadscope.doctor import models_for_offline_use
from dyadscope.settings import Settings, load_settings


def test_a_computer_set_up_for_two_microphones_can_still_know_a_voice():
    fetched = models_for_offline_use(load_settings("two-mics"))
    assert sorted(fetched.values()) == sorted(wiring.model_files(Settings()).values())
