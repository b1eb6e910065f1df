"""Boosting with control: graphs of boosted nodes, whose controllers select each input's path."""

from lazy_loader import attach

__getattr__, __dir__, __all__ = attach(
    __name__,
    submod_attrs={
        "adaboost": ["BinnedDataset", "boost_stumps"],
        "alternating_tree": ["AlternatingTree"],
        "alternation": ["AlternatingControl"],
        "attention": ["AttentionalBoost"],
        "cascade": ["Cascade"],
        "dag": ["DecisionDAG"],
        "decision_list": ["DecisionList"],
        "engine": ["TERMINAL", "Graph", "Node"],
        "inputs": ["OnDemand"],
        "martingale": ["MartingaleBoost"],
        "multi_instance": ["MultiInstanceBoost"],
        "peers": ["PeerBoost", "Station", "pass_around"],
        "probabilistic_tree": ["ProbabilisticTree"],
        "sparse": ["AdaBoostMH", "SparseBoost"],
        "stumps": ["Stumps"],
    },
)
