"""Configs and overrides mean what Hydra's docs say. A detector that raises its parameters shows what it was given."""

import sys
from ast import literal_eval
from pathlib import Path

import pytest
import yaml
from hydra import compose, initialize_config_dir
from pyod.models import knn
from studies import labelled, results, write

from shiftod import baselines
from shiftod.experiments import load_results, sweep

FILES = {
    "echo.py": """
        class Part:
            def __init__(self, size=1):
                self.size = size
            def __repr__(self):
                return f"'Part({self.size})'"

        class Echo:
            def __init__(self, value="default", hidden=(1,), other=0):
                self.given = value, hidden, other
            def fit(self, X):
                raise ValueError(repr(self.given))

        class ByK(Echo):
            def __init__(self, k=5, seed=None, **others):
                super().__init__(k, other=seed, **others)
        """,
    "conf/detector/echo.yaml": "_target_: echo.Echo\nvalue: 7",
    "conf/detector/child.yaml": "defaults: [echo, _self_]\nother: 2",
    "conf/detector/tied.yaml": "_target_: echo.Echo\nvalue: ${k}\nother: ${seed}",
    "conf/detector/wide.yaml": "_target_: echo.Echo\nvalue: ${.other}\nother: ${width}",
    "conf/detector/nested.yaml": "_target_: echo.Echo\nvalue: {_target_: echo.Part, size: '${oc.select:k,4}'}",
    "conf/detector/grouped.yaml": "defaults: [_self_, /part@value: small]\n_target_: echo.Echo",
    "conf/detector/follows.yaml": "_target_: echo.ByK\nk: 7\nhidden: ${.k}",
    "conf/detector/unset.yaml": "_target_: echo.ByK\nk: ???",
    "conf/detector/escaped.yaml": "_target_: echo.Echo\nvalue: \\${k}",
    "conf/detector/deep.yaml": "_target_: echo.Echo\nvalue: {a: [4, 2]}",
    "conf/experiment/sized.yaml": "detector: wide\nhydra: {sweeper: {params: {+size: big}}}",
    "conf/part/small.yaml": "_target_: echo.Part\nsize: 2",
    "conf/part/large.yaml": "_target_: echo.Part\nsize: 9",
    "conf/size/big.yaml": "# @package _global_\nwidth: 64",
    "conf/experiment/chosen.yaml": """
        # @package _global_
        defaults:
          - override /detector: echo
          - override /dataset: wine
        k: 3
        detector:
          other: ${k}
        """,
    "conf/experiment/added.yaml": "defaults: [/detector: grouped, override /part@detector.value: large]",
    "conf/experiment/inherits.yaml": "defaults: [table9, _self_, override /detector: [echo, child]]",
    "conf/experiment/flat.yaml": "detector: [echo, lof]\nk: 3\necho.value: ${k}\nlof.n_neighbors: ${k}",
    "conf/experiment/lists.yaml": "detector: echo\nvalue: [1, 2]\nhidden: [64, 32]",
    "conf/experiment/refers.yaml": "detector: wide\nwidth: [64, 32]",
    "conf/experiment/inline.yaml": "detector: {_target_: echo.Echo, value: 3}",
    "conf/experiment/swept.yaml": "detector: echo\nhydra: {sweeper: {params: {value: '1,[2,3]'}}}",
    "conf/experiment/launched.yaml": "defaults: [override /hydra/launcher: joblib]",
    "conf/experiment/broken.yaml": "k: [1",
}


@pytest.fixture
def run(shiftod):
    write(FILES)
    return lambda words: shiftod("sweep", "dataset=wine", *words.split(), "--config-dir", "conf")


def given(table):
    return [literal_eval(note.removeprefix("ValueError: ")) for note in table["note"].dropna()]


@pytest.mark.parametrize(
    ("words", "values"),
    [
        ("detector=echo value=[64,32],[8]", [[64, 32], [8]]),
        ("detector=echo value=[64,32] -m", [[64, 32]]),
        ("detector=echo value=[]", [[]]),
        ("detector=echo value=null,64", [None, 64]),
        ("detector=echo value='null','a,b',true,1.0,1", ["null", "a,b", True, 1.0, 1]),
        ("detector=echo value={a:1}", [{"a": 1}]),
        ("detector=echo value=range(0,1,0.5)", [0.0, 0.5]),
        ("detector=echo value=sort(choice(3,1))", [1, 3]),
        ("detector=echo ~value", ["default"]),
        ("detector=echo ~detector.value=7", ["default"]),
        ("detector=echo value=1 ~value", ["default"]),
        ("detector=echo ++value=1", [1]),
        ("detector=echo.Echo +value=1,2", [1, 2]),
        ("detector=echo echo.value=1 value=2", [1]),
        ("detector=echo value=${seed} seed=4,5", [4, 5]),
        ("detector=echo value=${dataset}", ["wine"]),
        ("detector=echo value=${iterations} iterations=${seed} seed=4,5", [4, 5]),
        ("detector=glob(ec*,exclude=ecod)", [7]),
        ("detector=tied k=2,20", [2, 20]),
        ("detector=wide +width=8,16", [8, 16]),
        ("detector=wide +size=big", [64]),
        ("detector=nested", ["Part(4)"]),
        ("detector=nested k=2,3", ["Part(2)", "Part(3)"]),
        ("detector=nested nested.value.size=5,6", ["Part(5)", "Part(6)"]),
        ("detector=echo value={_target_:echo.Part,size:3}", ["Part(3)"]),
        ("detector=grouped", ["Part(2)"]),
        ("detector=grouped,echo part@detector.value=glob(*)", ["Part(9)", 7, "Part(2)"]),
        ("detector=echo.ByK k=2,20", [2, 20]),
        ("detector=escaped k=3", ["${k}"]),
        ("detector=echo value=${dataset.name}", ["wine"]),
        ("detector=deep value.a.1=9 +value.b=1", [{"a": [4, 9], "b": 1}]),
        ("+detector=echo", [7]),
        ("experiment=sized", [64]),
        ("experiment=added", ["Part(9)"]),
        ("experiment=inherits", [7, 7]),
        ("experiment=flat k=50", [50]),
        ("experiment=flat detector=echo", [3]),
        ("experiment=lists", [1, 2]),
        ("experiment=refers", [[64, 32]]),
        ("experiment=inline", [3]),
        ("experiment=swept", [1, [2, 3]]),
        ("experiment=inline,added", [3, "Part(9)"]),
    ],
)
def test_a_detector_gets_what_hydra_means(run, words, values):
    assert "failed" in run(words).err
    assert repr([each[0] for each in given(results())]) == repr(values)


@pytest.mark.parametrize(
    ("words", "parameters"),
    [
        ("detector=follows k=20", (20, 20, 0)),
        ("detector=child", (7, (1,), 2)),
        ("+experiment=chosen k=9", (7, (1,), 9)),
        ("experiment=chosen detector=echo.Echo", ("default", (1,), 3)),
        ("experiment=lists value=1", (1, [64, 32], 0)),
        ("detector=echo.ByK seed=3 hidden=[2]", (5, [2], 3)),
    ],
)
def test_settings_combine(run, words, parameters):
    run(words)
    assert given(results()) == [parameters]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("detector=echo +value=1", "already has"),
        ("experiment=flat +k=5", "already set"),
        ("detector=echo ~value=8", "it is 7"),
        ("detector=echo ~valeu", "Did you mean 'value'"),
        ("detector=echo +valeu=1", "Did you mean 'value'"),
        ("detector=unset", "needs a value for k"),
        ("detector=deep value.a.5=9", "outside its list"),
        ("detector=deep value.b=9", "+value.b="),
        ("detector=deep ~value.b", "has no value.b"),
        ("detector=echo name=a,b", "detector.name="),
        ("detector=echo detector._target_=echo.ByK", "Name the class itself"),
        ("experiment=flat +detector=knn", "already set"),
        ("detector=echo k=${detector.value}", "cannot refer"),
        ("detector=tied", "'k' not found"),
        ("detector=echo value=???", "value"),
        ("detector=echo value={_target_:echo.Nothing}", "Cannot build echo"),
        ("detector=echo value=interval(0,1)", "Cannot read"),
        ("detector=glob(zz*)", "matches none"),
        ("detector=grouped part@detector.value=tiny", "Could not find 'part/tiny'"),
        ("detector=echo part=large", "No defaults list has part"),
        ("hydra/launcher=joblib", "--scheduler"),
        ("hydra.launcher.n_jobs=2", "--scheduler"),
        ("experiment=launched", "--scheduler"),
        ("hydra.sweep.dir=out", "--out"),
        ("experiment=broken", "broken.yaml cannot be read"),
    ],
)
def test_what_hydra_would_refuse_is_one_line(run, words, message):
    done = run(words)
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert message in done.err
    assert not Path("shiftod-results").exists()


def test_a_parameter_that_follows_an_axis_stays_one_method(run):
    run("detector=tied k=2,3 seed=0,1")
    assert results()[["k", "seed"]].to_numpy().tolist() == [[2, 0], [3, 0], [2, 1], [3, 1]]
    assert set(results()["params"]) == {"other=${seed} value=${k}"}


def test_k_follows_the_command_line_through_a_file(run):
    run("experiment=flat detector=lof k=50")
    assert results()["auc"].item() == pytest.approx(sweep(dataset="wine", detector="lof", k=50)["auc"].item())


def test_null_on_an_axis_is_its_default():
    table = sweep("rows=null,50", "k=null,3", dataset="wine", detector="knn")
    assert table[["n_rows", "k"]].to_numpy().tolist() == [[129, 30], [129, 3], [50, 16], [50, 3]]


def test_mo_gaals_k_is_not_swept(shiftod):
    assert "1 cells" in shiftod("sweep", "dataset=wine", "detector=mo_gaal", "k=2,3", "--dry-run").out


def test_keywords_sweep_and_keep_their_objects(run):
    table = sweep(dataset="wine", detector="echo", config_dir="conf", value=[(1, 2), 3], hidden=[64, 32])
    assert given(table) == [((1, 2), [64, 32], 0), (3, [64, 32], 0)]
    assert len(sweep(dataset="wine", detector="wide", config_dir="conf", width=[8, 16])) == 2


def test_classes_of_one_name_are_both_kept(tmp_path):
    both = ["pyod.models.knn.KNN", "shiftod.baselines.nearest.KNN"]
    assert sweep(dataset="wine", detector=[knn.KNN, baselines.KNN])["detector"].tolist() == both
    for kind in knn.KNN, baselines.KNN:
        assert sweep(dataset="wine", detector=kind, k=5, out=tmp_path)["detector"].tolist() == ["KNN"]
    assert load_results(tmp_path)[["detector", "status"]].to_numpy().tolist() == [[name, "ok"] for name in both]


def test_a_pipeline_is_built_and_seeded_from_its_config(shiftod):
    steps = "[{_target_: sklearn.preprocessing.MinMaxScaler}, {_target_: sklearn.ensemble.IsolationForest}]"
    write({"conf/detector/piped.yaml": f"_target_: sklearn.pipeline.make_pipeline\n_args_: {steps}"})
    first, second = (sweep(dataset="wine", detector="piped", config_dir="conf")["auc"].item() for _ in range(2))
    assert first == second > 0.5


def test_a_data_sets_config_takes_overrides(shiftod):
    labelled().assign(other=lambda table: 1 - table["outlier"]).to_csv("a.csv", index=False)
    write({"conf/dataset/mine.yaml": "path: ../../${file}\nlabel: outlier\ncolumns: [a, b]"})
    aucs = [
        sweep("dataset=mine", "+file=a.csv", *words, detector="knn", config_dir="conf")["auc"].item()
        for words in ([], ["dataset.label=other"])
    ]
    assert sum(aucs) == pytest.approx(1)


def test_a_swept_key_in_a_data_sets_config_gives_a_set_for_each_value(shiftod):
    for seed in 0, 1:
        labelled(seed).to_csv(f"fold{seed}.csv", index=False)
    write({"conf/dataset/fold.yaml": "path: ../../fold${seed}.csv"})
    table = sweep("dataset=fold", "seed=0,1", "dataset.scale=standard,none", detector="knn", config_dir="conf")
    assert table["dataset"].tolist() == [
        f"fold scale={name} seed={seed}" for name in ("standard", "none") for seed in (0, 1)
    ]
    assert table["seed"].tolist() == [0, 1, 0, 1]
    assert (
        table["auc"].tolist()
        == sweep("scale=standard,none", dataset=["fold0.csv", "fold1.csv"], detector="knn")["auc"][
            [0, 2, 1, 3]
        ].tolist()
    )


def test_cfg_job_prints_the_composed_config_and_runs_nothing(run):
    config = yaml.safe_load(run("experiment=chosen k=4,5 value=null --cfg job").out)
    assert (config["k"], config["dataset"]) == ([4, 5], "wine")
    assert config["detector"] == {"echo": {"_target_": "echo.Echo", "value": None, "other": "${k}"}}
    assert yaml.safe_load(run("experiment=chosen --cfg job --resolve").out)["detector"]["echo"]["other"] == 3
    assert not Path("shiftod-results").exists()


def test_a_sweep_leaves_its_callers_hydra_and_path_alone(run):
    path = list(sys.path)
    with initialize_config_dir(str(Path("conf").absolute()), version_base="1.3"):
        sweep(dataset="wine", detector="echo", config_dir="conf")
        assert compose(overrides=["+part=large"]).part.size == 9
    assert sys.path == path
