```yaml
op: relu
```
