# A scorer names the views that score internal landmarks and those that score transitions.
scorers:
  phone:              {model: paper, internal: phone, transition: phone}
  manner_transitions: {model: paper, internal: phone, transition: manner}
  place_transitions:  {model: paper, internal: phone, transition: place}
  manner:             {model: paper, internal: manner, transition: manner}
  place:              {model: paper, internal: place, transition: place}
  early:              {model: paper, internal: manner place, transition: manner place}
  intermediate:       {model: paper, internal: manner, transition: place}
  # The last stage: the context-dependent phone model, trained on whole paths.
  detailed: {model: paper, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}

# A system is a list of stages. Two scorers in one stage fuse their N-best lists.
systems:
  # Table 3
  phone: [{scorers: phone}]
  manner_transitions: [{scorers: manner_transitions}]
  place_transitions: [{scorers: place_transitions}]
  transitions_fused: [{scorers: manner_transitions place_transitions}]
  # Figure 5
  manner: [{scorers: manner, cohort: 300}]
  place: [{scorers: place, cohort: 300}]
  early: [{scorers: early, cohort: 300}]
  intermediate: [{scorers: intermediate, cohort: 300}]
  late: [{scorers: manner place, cohort: 300}]
  # Tables 4 and 5
  one_pass: [{scorers: detailed}]
  two_stage: [{best_of: early intermediate late, cohort: 50}, {scorers: detailed, alone: true}]
  two_stage_early: [{scorers: early, cohort: 50}, {scorers: detailed}]
  two_stage_intermediate: [{scorers: intermediate, cohort: 50}, {scorers: detailed}]
  two_stage_late: [{scorers: manner place, cohort: 50}, {scorers: detailed}]
  three_stage: [{scorers: manner, cohort: 300, beam: 12}, {scorers: place, cohort: 50}, {scorers: detailed}]
