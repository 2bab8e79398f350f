"""From a study's table to its cohort: roles, stops and doubts."""
