"""Choosing what labels a survey: a model, a pretrained network, both, or sound types."""

from dataclasses import dataclass, replace

from birdmiml.errors import UserError
from birdmiml.extraction.extractor import FeatureExtractor
from birdmiml.inference.candidates import CandidateSpecies
from birdmiml.inference.clustering import load_or_fit_sound_types
from birdmiml.inference.network_predictor import NetworkPredictor
from birdmiml.inference.network_scorer import NetworkScorer
from birdmiml.inference.predictors import ClusterPredictor, ModelPredictor, SyllablePredictor
from birdmiml.inference.self_training import load_or_fit_adapter
from birdmiml.model.config import ModelConfig
from birdmiml.progress import Progress
from birdmiml.storage.keys import compute_scorer_key
from birdmiml.storage.model_file import Model
from birdmiml.storage.results_writer import ResultsWriter
from birdmiml.survey.loader import Survey
from birdmiml.text import format_truncated_list
from birdmiml.training.labels import TrainingLabels
from birdmiml.training.pipeline import load_or_train_model
from birdmiml.training.sources import add_annotation_labels
from birdmiml.workflow.network import CandidateOptions, describe_candidates, select_candidates
from birdmiml.workflow.retained_model import MODEL_NAME


@dataclass(frozen=True, kw_only=True)
class PredictorSelector:
    """The inputs of one run. Whatever it fits is saved in the directory of `writer`, and reused."""

    survey: Survey
    labels: TrainingLabels
    writer: ResultsWriter
    config: ModelConfig
    extractor: FeatureExtractor
    candidate_options: CandidateOptions
    n_jobs: int
    cluster: str | None
    progress: Progress

    def select_predictor(self, loaded_model: Model | None) -> SyllablePredictor:
        """Use `loaded_model` or else a model of the lists, and the network; else sound types.

        Raises:
            UserError: if training fails, or if sound types would replace results with species.
        """
        model, progress = loaded_model, self.progress
        if model:
            channel = self.extractor.channel
            channel_text = f", on channel {channel}" if channel else ""
            species_count = len(model.species)
            progress.log_info(
                f"Labelling with {model.path} ({species_count} species){channel_text}."
            )
        elif self.labels.species_lists:
            model = self._load_or_train_model()

        listed_species = {name for item in self.labels.species_lists for name in item.species}
        candidates = select_candidates(
            self.extractor.network_path, model, self.candidate_options, listed_species
        )
        predictor: SyllablePredictor
        if candidates:
            if not model:
                progress.log_info(f"No checklist and no model: naming with {self.config.embedder}.")
            if len(candidates.species) > candidates.n_trained:
                progress.log_info(describe_candidates(candidates))
            predictor = self._build_network_predictor(candidates, model)
        else:
            predictor = ModelPredictor(model) if model else self._build_cluster_predictor()
        if loaded_model and (missing_species := sorted(listed_species - set(predictor.species))):
            progress.log_warning(
                "the model was not trained on these listed species: "
                f"{format_truncated_list(missing_species, 20)}. "
                "Add them with `birdmiml train --from`"
            )
        return predictor

    def _load_or_train_model(self) -> Model:
        return load_or_train_model(
            add_annotation_labels(self.labels, self.survey, progress=self.progress),
            self.config,
            self.extractor,
            self.writer.directory / MODEL_NAME,
            n_jobs=self.n_jobs,
            cluster=self.cluster,
            progress=self.progress,
        )

    def _build_network_predictor(
        self, candidates: CandidateSpecies, model: Model | None
    ) -> NetworkPredictor:
        assert self.extractor.network_path
        scorer = NetworkScorer(self.extractor.network_path, candidates, model)
        range_filter = candidates.range_filter
        scorer_key = compute_scorer_key(
            self.extractor.key,
            model.prediction_id if model else "",
            candidates.species,
            candidates.n_required,
            range_filter and (range_filter.location or "recordings"),
        )
        adapter, predictor_id = load_or_fit_adapter(
            scorer,
            scorer_key,
            self.extractor,
            self.survey.recordings,
            self.writer.directory,
            n_jobs=self.n_jobs,
            cluster=self.cluster,
            progress=self.progress,
        )
        return NetworkPredictor(replace(scorer, adapter=adapter), model, predictor_id)

    def _build_cluster_predictor(self) -> ClusterPredictor:
        database, results_directory = self.writer.database, self.writer.directory
        if database.model_id and database.has_recordings():
            raise UserError(
                f"--out {results_directory}: the results have species labels, which a run without "
                "a model would erase. Pass --model, --checklist or --embedder as before, or "
                "another --out"
            )
        self.progress.log_info(
            "No checklist and no model: finding syllables and grouping them by sound. To name "
            "them at once, add --embedder birdnet."
        )
        sound_types = load_or_fit_sound_types(
            self.survey.recordings,
            self.extractor,
            results_directory,
            n_jobs=self.n_jobs,
            cluster=self.cluster,
            progress=self.progress,
        )
        return ClusterPredictor(sound_types)
