op: relu
inputs: &loop {x: *loop}
