"""Training that must not learn the wrong thing."""

import logging
import shutil

import numpy as np
import pytest
from small_methods import QUICK

from kinelex import (
    Clip,
    Codebook,
    Dense,
    KinelexError,
    Recognizer,
    evaluate,
    extract,
    load_dataset,
    load_features,
    save_features,
)
from kinelex.classify import MultipleKernelSVC
from kinelex.classify.channels import Channel
from kinelex.classify.examples import Labelled
from kinelex.classify.primal import Fold, fit_primal, linear_scores
from kinelex.classify.ridge import fit_ridge
from kinelex.demo import draw_clip
from kinelex.training.examples import training_set


@pytest.fixture(scope="module")
def data(footage):
    return load_dataset(footage.table, labels=["kick", "walk", "wave"])


@pytest.mark.parametrize(
    "fit", [lambda data: fit_ridge(data, [Channel("a", 30)], False), MultipleKernelSVC(C=1).fit_labelled]
)
def test_a_group_that_is_cut_across_shards_never_scores_itself(fit):
    random = np.random.default_rng(0)
    groups, y = np.arange(3600) // 1200, random.integers(10, size=3600)
    vectors = np.eye(30, dtype=np.float32)[10 * groups + y] + random.normal(0, 0.05, (3600, 30)).astype(np.float32)
    assert (fit(Labelled(vectors, y, groups, 10)).held_out.argmax(axis=1) == y).mean() < 0.2


def test_features_that_are_not_finite_stop_the_fit():
    vectors, y = np.full((6, 4), np.nan, np.float32), np.arange(6) % 2
    with pytest.raises(KinelexError, match="cannot be fitted"):
        fit_ridge(Labelled(vectors, y, np.arange(6), 2), [Channel("a", 4)], False)
    with pytest.raises(KinelexError, match="cannot be fitted"):
        fit_primal([Fold(vectors, np.eye(2)[y], np.ones(6))] * 2, [Channel("a", 4)], False)


def test_a_channel_without_a_mirror_is_used_whole():
    y = np.arange(20) % 2
    vectors = np.column_stack([np.zeros((20, 2)), np.eye(2)[y]]).astype(np.float32)
    fit = fit_ridge(Labelled(vectors, y, np.arange(20), 2), [Channel("embedding", 4)], mirror=True)
    assert fit.scorer.scores(vectors).argmax(axis=1).tolist() == y.tolist()


@pytest.mark.parametrize("helps", [True, False])
def test_an_optional_channel_counts_only_if_it_carries_over_between_groups(helps):
    random = np.random.default_rng(0)
    y, groups = np.arange(120) % 3, np.arange(120) // 12
    motion = 0.3 * np.eye(3)[y] + random.normal(0, 0.3, (120, 3))
    extra = np.eye(3)[y] if helps else np.eye(30)[3 * groups + y]
    channels = [Channel("motion", 3), Channel("shape", extra.shape[1], weights=(0.0, 0.2, 1.0))]
    fit = fit_ridge(Labelled(np.hstack([motion, extra], dtype=np.float32), y, groups, 3), channels, None)
    assert (fit.choices["channel_weights"]["shape"] > 0) == helps


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("clearness", "counts"), [(0.5, False), (3.0, True)])
def test_a_slight_gain_does_not_bring_an_optional_channel_into_a_timeline(clearness, counts, seed):
    random = np.random.default_rng(seed)
    targets = np.eye(3)[np.arange(3000) % 3]
    vectors = np.hstack([2 * targets, clearness * targets]) + random.normal(size=(3000, 6))
    folds = [Fold(vectors[rows], targets[rows], np.ones(600)) for rows in np.split(np.arange(3000), 5)]
    fit = fit_primal(folds, [Channel("motion", 3), Channel("shape", 3, weights=(0.0, 0.2, 1.0))], None)
    assert (fit.channel_weights[:, 1] > 0).tolist() == [counts] * 3


def test_held_out_primal_scores_are_those_of_a_fit_without_the_fold():
    random = np.random.default_rng(0)
    vectors, y = random.normal(size=(90, 6)).astype(np.float16), np.arange(90) % 3
    folds = [Fold(vectors[at : at + 30], np.eye(3)[y[at : at + 30]], np.ones(30)) for at in (0, 30, 60)]
    changed = [folds[0]._replace(targets=folds[0].targets[:, ::-1]), *folds[1:]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kinelex.classify.primal._PENALTIES", (30.0,))
        before, after = (fit_primal(own, [Channel("a", 6)], False) for own in (folds, changed))
    scores = [[linear_scores(vectors[:30], fit.held_out[fold]) for fit in (before, after)] for fold in (0, 1)]
    np.testing.assert_allclose(*scores[0], atol=1e-5)
    assert not np.allclose(*scores[1], atol=1e-3)


def test_the_test_rows_of_a_fixed_split_are_not_learned(data, tmp_path, caplog):
    rows = [f"{e.clip.path},{e.label},{'train' if e.group < 'figure3' else 'test'}" for e in data.examples]
    (tmp_path / "t.csv").write_text("\n".join(["path,label,split", *rows]))
    with caplog.at_level(logging.WARNING):
        assert Recognizer(QUICK).fit(load_dataset(tmp_path / "t.csv")).model_.summary.counts == (2, 2, 2)
    assert "12 videos are marked as test" in caplog.text


def test_missing_and_empty_videos_do_not_join_their_groups(data, tmp_path):
    (tmp_path / "empty.mp4").touch()
    lost = ["gone1.mp4", "gone2.mp4", tmp_path / "empty.mp4", shutil.copy(tmp_path / "empty.mp4", tmp_path / "b.mp4")]
    groups = [*data.groups, "figure1", "figure2", "figure3", "figure4"]
    model = Recognizer(QUICK, skip_unreadable=True)
    result = evaluate(model, [*data.clips, *lost], [*data.labels, "kick", "walk", "kick", "walk"], groups, cv="group")
    assert (result.split, len(result.predictions)) == ("leaving out one group at a time (6 folds)", 18)


def test_with_one_group_the_estimate_says_what_was_held_out(data):
    summary = Recognizer(QUICK).fit(data, groups=["same"] * 18).model_.summary
    assert "single clips were held out" in summary.notes[0]


def test_labels_given_beside_a_data_set_replace_its_own(data):
    shuffled = [["a", "b", "c"][(row // 6 + row % 6) % 3] for row in range(18)]
    assert Recognizer(QUICK).fit(data, shuffled).classes_.tolist() == ["a", "b", "c"]
    assert evaluate(Recognizer(QUICK), data, shuffled, cv=3).accuracy < 0.5


@pytest.mark.parametrize("blank", [None, np.nan, " "])
@pytest.mark.parametrize("others", [["a", "b"], [1, 2]])
def test_a_missing_label_is_no_class(data, blank, others):
    with pytest.raises(KinelexError, match=r"(?s)no label.*figure3_kick"):
        Recognizer(QUICK).fit(data.clips[:3], [*others, blank])


def test_a_missing_group_is_no_group(data):
    rows = training_set(data.clips[:3], ["a", "b", "a"], [np.nan, np.nan, "x"], skip_missing=False)
    assert (rows.group_count, len(set(rows.units))) == (1, 3)


def test_features_of_other_settings_are_refused(trained, data, tmp_path):
    clip = data.clips[0]
    for settings, message in [(Dense(size=60), "size=60, where size=120"), (Dense(threshold=1), "threshold=0.2 are")]:
        with pytest.raises(KinelexError, match=message):
            trained().predict([extract(clip, settings)])
        with pytest.raises(KinelexError, match=message):
            Recognizer(QUICK).fit([extract(data.clips[-1], "dense"), extract(clip, settings)], ["a", "b"])
    # The text of stipdet states only the size, so that is all that can be checked.
    save_features(tmp_path / "own.txt", extract(clip))
    save_features(tmp_path / "right.txt", extract(clip, Codebook.default_stip))
    assert trained("codebook").predict(load_features(tmp_path / "right.txt")).tolist() == ["kick"]
    with pytest.raises(KinelexError, match="size=120, where size=144"):
        trained("codebook").predict(load_features(tmp_path / "own.txt"))


def test_a_model_of_a_region_refuses_the_whole_picture():
    def rack(action, figure, **options):
        return Clip(np.pad(draw_clip(action, figure)[..., 1], ((0, 0), (0, 120), (0, 160))), fps=25, **options)

    cage = (0, 0, 160, 120)
    model = Recognizer(QUICK).fit([rack(a, n, crop=cage) for a in ("wave", "jump") for n in (0, 1)], list("wwjj"))
    assert model.predict([rack("jump", 9, crop=cage), Clip(draw_clip("wave", 9), fps=25)]).tolist() == ["j", "w"]
    for use in (lambda clip: model.predict([clip]), model.detect, model.explain):
        with pytest.raises(KinelexError, match="regions such as 0,0,160,120"):
            use(rack("jump", 9))
    assert model.predictions([rack("jump", 9, crop=(0, 0, 320, 240))])[0].error is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("clearness", "counts"), [(1.0, True), (6.0, False)])
def test_a_costly_channel_must_save_mistakes_and_not_only_loss(clearness, counts, seed):
    random = np.random.default_rng(seed)
    y = np.arange(120) % 3
    vectors = np.hstack([np.eye(3)[y] + random.normal(size=(120, 3)) / clearness, np.eye(3)[y]]).astype(np.float32)
    channels = [Channel("motion", 3), Channel("network", 3, weights=(0.0, 1.0), is_costly=True)]
    fit = fit_ridge(Labelled(vectors, y, np.arange(120) // 12, 3), channels, None)
    assert (fit.choices["channel_weights"]["network"] > 0) == counts
