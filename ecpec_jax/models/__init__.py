"""One file a model. `STAGES` holds what `model.name` and `step2.name` may be, each with its default settings."""

from ecpec_jax.models.bert import BertDetector, BertPairs
from ecpec_jax.models.detector import GoldLabels
from ecpec_jax.models.joint_detector import JointDetector
from ecpec_jax.models.joint_ec import JointEc
from ecpec_jax.models.mtnecp import Mtnecp
from ecpec_jax.models.pair_filter import PairFilter
from ecpec_jax.models.stage import Stage
from ecpec_jax.models.unified import Unified
from ecpec_jax.models.xia_ding import XiaDing

STAGES: dict[str, Stage] = {
    "unified": Unified(),
    "mtnecp": Mtnecp(),
    "xia_indep": XiaDing(),
    "inter_ce": XiaDing(informs="cause"),
    "inter_ec": XiaDing(informs="emotion"),
    "joint_gcn": JointDetector(),
    "joint_xatt": JointDetector(sharing="attention"),
    "indep": JointDetector(sharing="none"),
    "bert": BertDetector(),
    "gold": GoldLabels(),
    "bert_pairs": BertPairs(),
    "bert_window": BertPairs(window=10),
    # Second steps
    "filter": PairFilter(),
    "mtnecp_filter": PairFilter(clauses="first_step", pair_selection=True, dropout=0.2),
    "mtnecp_filter_encoder": PairFilter(clauses="encoder", pair_selection=True, dropout=0.2),
    "joint_ec": JointEc(),
    "joint_ecw": JointEc(window=8, teacher_forcing=0.5),
    "ec": JointEc(chunk_task=False),
    "ecw": JointEc(chunk_task=False, window=8, teacher_forcing=0.5),
}
