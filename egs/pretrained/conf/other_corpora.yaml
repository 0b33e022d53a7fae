# What is not training speech, for local/prepare_corpora.py.
noises: {reader: esc10, folder: esc10, part: train_without_voices}
arabic_held_out: {reader: arabic_commands, folder: arabic_commands, part: held_out}
