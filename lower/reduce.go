package lower

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// A long reduction is cut into chunks whose results are reduced in turn. That keeps sums accurate, and gives threads
// work when there are few results.
const (
	chunkAlongRows    = 4096
	chunkAlongColumns = 256
	columnTileBytes   = 8 << 10
	shortReduction    = 16
	shortRow          = 48                  // below it, rows are better turned into columns than reduced one by one
	termBytes         = chunkAlongRows * 16 // a chunk of the widest dtype
)

func (b *builder) reduce(f elem.Func, dst, src view, axes []int) {
	b.reduceTerms(f, prim.Expr{Results: []int{0}}, dst, []view{src}, axes)
}

func (b *builder) reduceTerms(f elem.Func, expr prim.Expr, dst view, in []view, axes []int) {
	if in[0].Len() == 0 {
		b.fill(dst, fold.Identity(f, dst.DType))
		return
	}
	dtype := elem.Computed(dst.DType)
	// The operand that is least a broadcast decides the order of the loops.
	repeats := func(v view) int {
		return len(slices.DeleteFunc(slices.Clone(v.Strides), func(s int) bool { return s != 0 }))
	}
	lead := slices.MinFunc(in, func(a, b view) int { return repeats(a) - repeats(b) })
	if axis, lanes := lanesAlong(lead, axes); lanes > 0 {
		b.reduceInLanes(f, expr, dst, in, lead, axes, axis, lanes)
		return
	}
	// Long rows that are reduced along with other axes are read where they lie, and in the order of memory.
	if rows := rowAxes(lead, axes); lead.pick(rows...).Len() >= longRow && lead.pick(rows...).Len() < lead.pick(axes...).Len() {
		partial, others := b.temp(dtype, lead.without(rows...).Dims...), shape.Others(lead.Rank(), rows)
		b.reduceTerms(f, expr, partial, in, rows)
		b.reduce(f, dst, partial, slices.DeleteFunc(shape.Range(0, len(others)), func(i int) bool { return !slices.Contains(axes, others[i]) }))
		return
	}
	expr.Steps = append(slices.Clone(expr.Steps), prim.Step{Func: elem.Convert, DType: dtype, Args: [3]int{expr.Results[0]}})
	expr.Results = []int{len(in) + len(expr.Steps) - 1}
	t := &terms{tape: newTape(b.set, expr, dtypesOf(in))}
	b.through(dtype, dst, true, func(dst view) {
		kept, along := []view{lead.without(axes...), dst}, []view{lead.pick(axes...)}
		for _, v := range in {
			kept, along = append(kept, v.without(axes...)), append(along, v.pick(axes...))
		}
		kept, along = aligned(kept...), aligned(along...)
		n := along[0].Len()
		turns := along[0].Rank() == 1 && n > 1 && n < shortRow && kept[0].Len() >= shortReduction &&
			along[0].hasAdjacentRows() && kept[0].Strides[kept[0].Rank()-1] == n
		for i := range in {
			if turns {
				t.kept, t.along = append(t.kept, b.stream(in[i].pick())), append(t.along, b.stream(kept[2+i].withAxisOf(along[1+i], 0)))
			} else {
				t.kept, t.along = append(t.kept, b.stream(kept[2+i])), append(t.along, b.stream(along[1+i]))
			}
		}
		if turns {
			b.reduceShortRows(f, t, kept[1], n)
		} else {
			b.reduceAligned(f, t, kept[1], kept[0], along[0])
		}
	})
}

// rowAxes returns those of some axes that together span adjacent elements.
func rowAxes(v view, axes []int) (rows []int) {
	for length := 1; ; {
		i := slices.IndexFunc(axes, func(axis int) bool { return v.Strides[axis] == length && v.Dims[axis] > 1 })
		if i < 0 {
			slices.Sort(rows)
			return rows
		}
		rows, length = append(rows, axes[i]), length*v.Dims[axes[i]]
	}
}

// lanesAlong finds a long reduced axis just outside a short row that is kept, and how many of its entries make a long row.
func lanesAlong(lead view, axes []int) (axis, lanes int) {
	const longEnough = 1024
	for _, axis := range axes {
		stride, size := lead.Strides[axis], lead.Dims[axis]
		inside := func(other int) bool { return lead.Dims[other] > 1 && shape.Abs(lead.Strides[other]) < stride }
		if stride > 1 && stride < longRow && size*stride >= 8*longRow && size >= shortReduction && !slices.ContainsFunc(axes, inside) {
			return axis, max(min(size/shortReduction, longEnough/stride), shape.CeilDiv(longRow, stride))
		}
	}
	return 0, 0
}

// reduceInLanes first reduces every lanes-th entry of an axis, and then the lanes and the entries that were left over.
func (b *builder) reduceInLanes(f elem.Func, expr prim.Expr, dst view, in []view, lead view, axes []int, axis, lanes int) {
	others := slices.DeleteFunc(slices.Clone(axes), func(a int) bool { return a == axis })
	rounds, rest := lead.Dims[axis]/lanes, lead.Dims[axis]%lanes
	like, at := lead.slice(axis, 0, lanes+rest, 1).without(others...), slices.Index(shape.Others(lead.Rank(), others), axis)
	order := shape.MemoryOrder(like.Strides)
	partial := b.temp(elem.Computed(dst.DType), shape.Pick(like.Dims, order)...).pick(shape.Inverse(order)...)
	var whole, leftOver []view
	for _, v := range in {
		whole = append(whole, v.slice(axis, 0, lanes, 1).withAxisOf(v.slice(axis, 0, rounds, lanes), axis))
		leftOver = append(leftOver, v.slice(axis, rounds*lanes, rest, 1))
	}
	b.reduceTerms(f, expr, partial.slice(at, 0, lanes, 1), whole, append(slices.Clone(others), lead.Rank()))
	if rest > 0 {
		b.reduceTerms(f, expr, partial.slice(at, lanes, rest, 1), leftOver, others)
	}
	b.reduce(f, dst, partial, []int{at})
}

// reduceShortRows takes terms whose walks along cover every row, of n entries each. It turns a block of rows into
// columns, and combines those.
func (b *builder) reduceShortRows(f elem.Func, t *terms, dst view, n int) {
	kernel, out, turner, size := b.set.Map(f, dst.DType), b.stream(dst), b.mover(dst), dst.size()
	blocks := cutEvenly(dst.Len(), max(columnTileBytes/size/n, 32), 16)
	turner.Expect(size, n*size, blocks.size)
	room := blocks.size * n * size
	b.split(blocks.count, 2*t.cost(blocks.size*n), func(w *sched.Worker, start, end int) error {
		columns := strided.Matrix{Data: w.Scratch(room + t.bufferBytes()), Row: blocks.size * size, Column: size}
		for block := start; block < end; block++ {
			first, count := blocks.block(block)
			rows := t.read(w, unsafe.Add(columns.Data, room), t.kept, 0, t.along, first*n, count*n)
			turner.Copy(columns, strided.Matrix{Data: rows, Row: size, Column: n * size}, n, count)
			total, target := columns.Data, out.target(w, columns.Data, first, count)
			for j := 1; j < n; j, total = j+1, target {
				kernel(target, total, columns.At(j, 0), nil, count)
			}
			out.write(w, target, first, count)
		}
		return nil
	})
}

// reduceAligned takes the leading operand as the view along, at each element of kept.
func (b *builder) reduceAligned(f elem.Func, t *terms, dst, kept, along view) {
	byRows := kept.Len() < shortReduction ||
		(along.Len() >= shortReduction && shape.Abs(along.Strides[along.Rank()-1]) < shape.Abs(kept.Strides[kept.Rank()-1]))
	chunks, pass := cutEvenly(along.Len(), chunkAlongColumns, 1), b.reduceColumns
	if byRows {
		chunks, pass = cutEvenly(along.Len(), chunkAlongRows, 64), b.reduceRows
	}
	if chunks.count == 1 {
		pass(f, t, dst, kept, chunks)
		return
	}
	partial := b.temp(dst.DType, slices.Concat([]int{chunks.count}, dst.Dims)...)
	pass(f, t, partial, kept, chunks)
	b.reduce(f, dst, partial, []int{0})
}

// reduceRows gives each chunk to a kernel that reduces a row. Element i of chunk c goes to element c×kept.Len() + i.
func (b *builder) reduceRows(f elem.Func, t *terms, dst, kept view, chunks cut) {
	kernel, to, results := b.set.Reduce(f, dst.DType), dst.walk(), kept.Len()
	if rows := t.kept[0]; chunks.count == 1 && len(t.tape.calls) == 0 && t.along[0].walk.IsDense(dst.size()) {
		// Finding a row by way of the terms would cost as much as reducing a few hundred elements.
		b.split(results, t.cost(chunks.size), func(w *sched.Worker, start, end int) error {
			for out, in := dst.at(w), rows.at(w); start < end; start++ {
				kernel(to.At(out, start), rows.walk.At(in, start), chunks.size)
			}
			return nil
		})
		return
	}
	b.split(results*chunks.count, perCall+t.cost(chunks.size), func(w *sched.Worker, start, end int) error {
		buffer := w.Scratch(t.bufferBytes())
		for i, chunk := start/chunks.count, start%chunks.count; start < end; start++ {
			first, n := chunks.block(chunk)
			kernel(to.At(dst.at(w), chunk*results+i), t.read(w, buffer, t.kept, i, t.along, first, n), n)
			if chunk++; chunk == chunks.count {
				i, chunk = i+1, 0
			}
		}
		return nil
	})
}

// reduceColumns keeps a tile of results, and combines one entry of the chunk after another into it.
func (b *builder) reduceColumns(f elem.Func, t *terms, dst, kept view, chunks cut) {
	kernel, mover, to := b.set.Map(f, dst.DType), b.mover(dst), dst.walk()
	if len(t.tape.calls) == 0 && kept.hasAdjacentRows() && kept.ByteSize() > 4*residentBytes/chunks.length {
		kernel = b.set.FetchingMap(f, dst.DType)
	}
	// Tiles stay within long rows, which can then be read where they lie.
	row := kept.Len()
	if inner := kept.walk()[0].Size; inner >= longRow {
		row = inner
	}
	rows, tiles := kept.Len()/row, cutEvenly(row, columnTileBytes/mover.Size, 16)
	b.split(chunks.count*rows*tiles.count, float64(chunks.size)*t.cost(tiles.size), func(w *sched.Worker, start, end int) error {
		total := w.Scratch(columnTileBytes + t.bufferBytes())
		buffer := unsafe.Add(total, columnTileBytes)
		for unit := start; unit < end; unit++ {
			line := strided.Quotient(unit, tiles.count)
			chunk := strided.Quotient(line, rows)
			i, n := tiles.block(unit - line*tiles.count)
			i += (line - chunk*rows) * row
			first, count := chunks.block(chunk)
			t.combineColumns(w, kernel, total, buffer, first, count, i, n)
			mover.Write(dst.at(w), to, chunk*rows*row+i, n, total)
		}
		return nil
	})
}
