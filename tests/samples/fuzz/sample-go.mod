module shop

go 1.22

require (
	example.com/a v1.0.0 // indirect
)

replace example.com/a => ./a
