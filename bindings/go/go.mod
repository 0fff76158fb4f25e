module github.com/tensorweft/tensorweft/bindings/go

go 1.19
