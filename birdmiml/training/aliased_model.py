"""A saved model whose species are renamed by aliases, without changing its file or its scores."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from birdmiml.domain.model_summary import ModelSummary
from birdmiml.domain.training_set import TrainingSet
from birdmiml.storage.model_file import Model
from birdmiml.survey.species_resolver import SpeciesResolver
from birdmiml.training.labels import TrainingLabels, rename_species

if TYPE_CHECKING:
    from birdmiml.model.classifier import SpeciesClassifier


@dataclass(frozen=True)
class AliasedModel(Model):
    """A view of `original` in which `species` replaces its species, index by index."""

    original: Model = field(kw_only=True)

    def __reduce__(self) -> tuple[object, ...]:
        return _rename_model, (self.original, self.species)

    @cached_property
    def classifier(self) -> "SpeciesClassifier":
        classifier = self.original.classifier
        decision_model = replace(classifier.decision_model, species=self.species)
        return replace(classifier, decision_model=decision_model)

    @cached_property
    def summary(self) -> ModelSummary:
        summary, get_name = self.original.summary, self._get_name
        colours = summary.colours and {get_name(old): i for old, i in summary.colours.items()}
        species = {get_name(old): counts for old, counts in summary.species.items()}
        return replace(summary, colours=colours, species=species)

    def load_training_set(self) -> TrainingSet:
        training_set = self.original.load_training_set()
        labels = TrainingLabels({}, {}, training_set.lists, training_set.annotations)
        labels = rename_species(labels, self._get_name)
        return replace(training_set, lists=labels.species_lists, annotations=labels.annotations)

    def _get_name(self, original_name: str) -> str:
        return self._names.get(original_name, original_name)

    @cached_property
    def _names(self) -> dict[str, str]:
        return dict(zip(self.original.species, self.species, strict=True))


def apply_model_aliases(model: Model, resolver: SpeciesResolver) -> Model | None:
    """Return `model` with the aliases applied to its species.

    Returns:
        None if the aliases merge two of its species, which requires training again.
    """
    species = tuple(resolver.resolve_name(name, model.species) for name in model.species)
    if len(set(species)) < len(species):
        return None
    return model if species == model.species else _rename_model(model, species)


@lru_cache(maxsize=1)
def _rename_model(model: Model, species: tuple[str, ...]) -> AliasedModel:
    values = {item.name: getattr(model, item.name) for item in fields(Model)}
    return replace(AliasedModel(**values, original=model), species=species)
