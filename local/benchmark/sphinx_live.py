"""PocketSphinx on a stream, behind its Endpointer, with its bundled model and default beams.

Its voice detector is set to STRICT, which made the fewest errors on the dev speakers.
"""

import json
import time
import wave

from pocketsphinx import Decoder, Endpointer, Vad


def listen(audio: str, grammar: str) -> tuple[float, str]:
    """Return the processor time, and as JSON each result's text, start and end, and the seconds that had been fed."""
    decoder = Decoder(jsgf=grammar, loglevel="FATAL", bestpath=False)
    endpointer, heard = Endpointer(vad_mode=Vad.STRICT), []
    started, size = time.process_time(), endpointer.frame_bytes
    with wave.open(audio) as stream:
        while len(frame := stream.readframes(size // 2)) == size:
            was_speech = endpointer.in_speech
            if (speech := endpointer.process(frame)) is None:
                continue
            if not was_speech:
                decoder.start_utt()
            decoder.process_raw(speech)
            if not endpointer.in_speech:
                decoder.end_utt()
                if decoder.hyp() and (text := decoder.hyp().hypstr):
                    fed = stream.tell() / stream.getframerate()
                    heard.append((text, endpointer.speech_start, endpointer.speech_end, fed))
    return time.process_time() - started, json.dumps(heard)
