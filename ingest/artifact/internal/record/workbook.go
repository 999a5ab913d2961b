package record

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"
)

// Sheet is one sheet of a workbook, as CSV with its numbers as they are stored and not as they are shown.
type Sheet struct {
	Name string
	CSV  []byte
}

// Sheets gives the sheets of an .xlsx file that are not empty. maxBytes bounds what is unpacked, and what is given.
func Sheets(workbook io.Reader, maxBytes int) ([]Sheet, error) {
	// With the two limits alike, nothing is unpacked to disk.
	book, err := excelize.OpenReader(workbook, excelize.Options{UnzipSizeLimit: int64(maxBytes), UnzipXMLSizeLimit: int64(maxBytes)})
	if err != nil {
		return nil, fmt.Errorf("it is no workbook that can be opened (%w)", err)
	}
	defer book.Close()
	if props, err := book.GetWorkbookProps(); err == nil && props.Date1904 != nil && *props.Date1904 {
		return nil, errors.New("it counts its dates from 1904: turn that off, or save it as CSV")
	}
	var sheets []Sheet
	for _, name := range book.GetSheetList() {
		text, err := sheetAsCSV(book, name, maxBytes)
		if err != nil {
			return nil, fmt.Errorf("in sheet %.40q, %w", name, err)
		}
		if maxBytes -= len(text); len(text) > 0 {
			sheets = append(sheets, Sheet{Name: name, CSV: text})
		}
	}
	return sheets, nil
}

// maxCells bounds a sheet with its blanks, since one far cell costs a few bytes to store and a whole row to read.
const maxCells = 8 << 20

var errCells = &LimitError{What: "cells in one sheet", Limit: maxCells}

func sheetAsCSV(book *excelize.File, name string, maxBytes int) ([]byte, error) {
	grid, width, err := gridOf(book, name)
	if err != nil || width == 0 {
		return nil, err
	}
	if err := fillMerged(book, name, grid); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	for _, row := range grid {
		if err := writer.Write(append(row, make([]string, max(width-len(row), 0))...)); err != nil {
			return nil, err
		}
		if text.Len() > maxBytes {
			return nil, &LimitError{What: "bytes of text", Limit: maxBytes}
		}
	}
	writer.Flush()
	return text.Bytes(), writer.Error()
}

func gridOf(book *excelize.File, name string) (grid [][]string, width int, err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for rows.Next() {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, 0, err
		}
		grid, width = append(grid, cells), max(width, len(cells))
		if len(cells) > 0 && len(grid)*width > maxCells || len(grid) > excelize.TotalRows {
			return nil, 0, errCells
		}
	}
	for len(grid) > 0 && len(grid[len(grid)-1]) == 0 {
		grid = grid[:len(grid)-1]
	}
	return grid, width, rows.Error()
}

// fillMerged gives a value that is merged down a column to each of its rows. One merged across, as a title is, stays single.
func fillMerged(book *excelize.File, name string, grid [][]string) error {
	merges, err := book.GetMergeCells(name, true)
	if err != nil {
		return err
	}
	for _, merge := range merges {
		column, top, topErr := excelize.CellNameToCoordinates(merge.GetStartAxis())
		_, bottom, bottomErr := excelize.CellNameToCoordinates(merge.GetEndAxis())
		if err := errors.Join(topErr, bottomErr); err != nil {
			return err
		}
		if top > len(grid) || column > len(grid[top-1]) {
			continue
		}
		for row := top; row < min(bottom, len(grid)); row++ {
			grid[row] = append(grid[row], make([]string, max(column-len(grid[row]), 0))...)
			grid[row][column-1] = grid[top-1][column-1]
		}
	}
	return nil
}
