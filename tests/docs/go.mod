module github.com/tensorweft/tensorweft/tests/docs

go 1.19

require github.com/tensorweft/tensorweft/bindings/go v0.0.0

replace github.com/tensorweft/tensorweft/bindings/go => ../../bindings/go
