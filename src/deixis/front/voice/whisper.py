"""Whisper, primed with the owner's names, behind the guards that keep noise from becoming a sentence."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer

from deixis.errors import DeixisError
from deixis.front.voice.audio import RATE, Samples, speech_in
from deixis.front.voice.fetch import whisper_folder
from deixis.front.voice.settings import Settings
from deixis.front.voice.words import after_wake, agreement, is_phantom
from deixis.packs.replies import say

BEAMS = 3
NAME_TOKENS = 110  # of the 223 that a prompt may hold
TOKENS_A_SECOND = 12  # nobody speaks that fast, so a longer transcript is a loop
SHORT = 1.6  # seconds, margins included: too little to tell a language from
SURE = 0.85  # of a language; below it, each is tried and the better transcript wins
NO_SPEECH = 0.6  # Whisper's own probability that nobody spoke
DOUBTFUL = -1.0  # mean log probability of the tokens


@dataclass(frozen=True)
class Guess:
    text: str
    score: float
    no_speech: float

    @property
    def holds(self) -> bool:
        return self.score >= DOUBTFUL and self.no_speech <= NO_SPEECH and not is_phantom(self.text)


class Whisper:
    def __init__(self, model: str) -> None:
        folder = whisper_folder(model)
        try:
            self._model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=_threads())
        except Exception as error:  # the tokenizer raises a bare Exception
            raise DeixisError(f"the speech model in {folder} is damaged: delete or replace that folder") from error
        self._busy = threading.Lock()

    def hear(self, samples: Samples, settings: Settings, names: Sequence[str] = (), answering: str = "") -> str:
        """The sentence, or "" if nobody clearly said one. `answering` is the language of a pending question."""
        if (speech := speech_in(samples)) is None:
            return ""
        seconds = len(speech) / RATE
        with self._busy:
            encoded = self._model.encode(pad_or_trim(self._model.feature_extractor(speech)))
            known = seconds <= SHORT and answering in settings.languages
            guesses = {
                language: self._guess(encoded, seconds, language, [*settings.words, *names], settings.wake)
                for language in ([answering] if known else self._likely(encoded, settings.languages))
            }
            language, guess = max(guesses.items(), key=lambda pair: pair[1].score)
            if not guess.holds:
                return ""
            if _agrees(guess.text, settings):  # it may run something that cannot be undone: hear it again, unprimed
                again = self._guess(encoded, seconds, language, None, settings.wake)
                return guess.text if again.holds and _agrees(again.text, settings) else ""
        return guess.text

    def _likely(self, encoded: Any, languages: Sequence[str]) -> Sequence[str]:
        if not self._model.model.is_multilingual:
            return ["en"]
        if len(languages) == 1:
            return languages
        chances = dict(self._model.model.detect_language(encoded)[0])
        return [language for language in languages if chances[f"<|{language}|>"] >= SURE] or languages

    def _guess(
        self, encoded: Any, seconds: float, language: str, names: Sequence[str] | None, wake: Sequence[str]
    ) -> Guess:
        tokenizer = Tokenizer(self._model.hf_tokenizer, self._model.model.is_multilingual, "transcribe", language)
        primer: list[int] = []
        for name in names or ():
            if len(primer) + len(tokens := tokenizer.encode(f" {name},")) <= NAME_TOKENS:
                primer += tokens
        if names is not None:
            primer += tokenizer.encode(" " + say(language, "voice.primer"))
        primer += tokenizer.encode(f" {', '.join(wake)}.")
        prompt = self._model.get_prompt(tokenizer, primer, without_timestamps=True)
        longest = min(int(seconds * TOKENS_A_SECOND) + 8, 220)
        result = self._model.model.generate(
            encoded,
            [prompt],
            beam_size=BEAMS,
            max_length=min(448, 2 * max(longest, len(prompt))),  # it writes at most half of this
            return_scores=True,
            return_no_speech_prob=True,
        )[0]
        tokens = result.sequences_ids[0]
        text = tokenizer.decode(tokens).strip() if len(tokens) < longest else ""
        return Guess(text, result.scores[0] * len(tokens) / (len(tokens) + 1), result.no_speech_prob)


def _agrees(text: str, settings: Settings) -> bool:
    return agreement(after_wake(text, settings.wake) or text) is True


def _threads() -> int:
    """Half of the cores: threads that have to share one are slower than a single thread."""
    return max(1, min(4, (os.cpu_count() or 1) // 2))


_load = lru_cache(maxsize=1)(Whisper)
_loading = threading.Lock()


def load_whisper(model: str) -> Whisper:
    """The process's speech model. The first run downloads and converts it."""
    with _loading:
        return _load(model)
