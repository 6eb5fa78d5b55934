{"op": "relu", "name": "\ud83d\ude00"}
