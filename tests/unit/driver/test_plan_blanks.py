def test_no_step_is_planned_from_a_part_that_the_look_lost(bare):
    bare.w1["gaps"] = [{"observer": "host", "lost": True}]
    assert {step.node for step in bare.steps() if step.role == "host"} == {"m1", "w2"}
