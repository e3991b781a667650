"""MTNECP's Table 3 and Figure 3: the ways to filter pairs."""

from ml_collections import ConfigDict

from ecpec_jax import Row, make_study


def get_config() -> ConfigDict:
    rows = [
        Row("Indep w/o Filter", "xia_indep", unfiltered=True, paper=54.51),
        Row("Indep", "xia_indep", paper=58.18),
        Row("Inter-CE w/o Filter", "inter_ce", unfiltered=True, paper=55.00),
        Row("Inter-CE", "inter_ce", paper=59.01),
        Row("Inter-EC w/o Filter", "inter_ec", unfiltered=True, paper=58.42),
        Row("Inter-EC", "inter_ec", paper=61.28),
        Row("MTNECP w/o Selection", "mtnecp", {"model.pair_selection": False}, paper=62.90),
        Row("MTNECP w/o Filter", "mtnecp", unfiltered=True, paper=62.45),
        Row("MTNECP", "mtnecp", paper=63.21),
        Row("MTNECP+Filter", "mtnecp_filter", paper=63.73),
        Row("MTNECP+Filter(Encoder)", "mtnecp_filter_encoder", paper=64.40),
    ]
    return make_study(
        "MTNECP, Table 3 and Figure 3",
        rows,
        seeds=(0, 1),
        overrides={"train.as_published": True},
        short={"seeds": (0,)},
    )
