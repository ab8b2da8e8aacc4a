' Serializes a range for Python. udfs/marshalling.py deserializes it.
' COM marshals a Variant array element by element, but a Double array as one block, so numbers get their own array.
Option Explicit
Option Private Module

#If Mac Then
#Else
Private Const MAX_CELL_COUNT As Long = ${max_cell_count}

Public Function PackRange(ByVal source As Range) As Variant
    Dim sheet As Worksheet, used As Range, location As Variant
    Dim rowCount As Long, columnCount As Long, reachesLastRow As Boolean
    Set sheet = source.Worksheet
    rowCount = source.Rows.Count
    columnCount = source.Columns.Count
    ' Whole columns and rows are clipped to the end of the used range. Their start is kept, so that results align.
    reachesLastRow = source.Row + rowCount > sheet.Rows.Count
    If reachesLastRow Then
        Set used = sheet.UsedRange
        rowCount = used.Row + used.Rows.Count - source.Row
        If rowCount < 1 Then rowCount = 1
    End If
    If source.Column + columnCount > sheet.Columns.Count Then
        Set used = sheet.UsedRange
        columnCount = used.Column + used.Columns.Count - source.Column
        If columnCount < 1 Then columnCount = 1
    End If
    location = Array(sheet.Name, source.Row, source.Column, rowCount, columnCount, source.Areas.Count, reachesLastRow)
    If source.Areas.Count > 1 Or CDbl(rowCount) * columnCount > MAX_CELL_COUNT Then
        PackRange = Array("${marker}", location, Empty) ' Python reports the error
    Else
        PackRange = Array("${marker}", location, PackValues(source.Resize(rowCount, columnCount), rowCount * columnCount))
    End If
End Function

' In column-major order: each cell's VarType, its number, and the values that are neither numeric nor blank.
' Returns Empty if a formula in block is not calculated yet. Excel then calls the worksheet function again.
Private Function PackValues(ByVal block As Range, ByVal cellCount As Long) As Variant
    Dim values As Variant, rawValues As Variant, item As Variant, i As Long, otherCount As Long, rowCount As Long
    Dim valueTypes() As Byte, numericValues() As Double, otherValues() As Variant
    Dim checkedColumn As Long, columnHasFormula As Variant
    ReDim valueTypes(0 To cellCount - 1)
    ReDim numericValues(0 To cellCount - 1)
    ReDim otherValues(0 To 0)
    rowCount = block.Rows.Count
    If cellCount = 1 Then values = Array(block.Value) Else values = block.Value
    For Each item In values
        valueTypes(i) = VarType(item)
        Select Case valueTypes(i)
            Case vbDouble
                numericValues(i) = item
            Case vbEmpty ' blank or uncalculated; only a column with formulas is checked cell by cell
                If checkedColumn <> i \ rowCount + 1 Then
                    checkedColumn = i \ rowCount + 1
                    columnHasFormula = block.Columns(checkedColumn).HasFormula
                    If IsNull(columnHasFormula) Then columnHasFormula = True
                End If
                If columnHasFormula Then
                    If block.Cells(i Mod rowCount + 1, checkedColumn).HasFormula Then Exit Function
                End If
            Case vbCurrency ' Value is rounded to four decimals; Value2 is not
                If IsEmpty(rawValues) Then rawValues = block.Value2
                If cellCount = 1 Then
                    numericValues(i) = rawValues
                Else
                    numericValues(i) = rawValues(i Mod rowCount + 1, i \ rowCount + 1)
                End If
                valueTypes(i) = vbDouble
            Case Else
                otherValues(otherCount) = item
                otherCount = otherCount + 1
                If otherCount > UBound(otherValues) Then ' LibreOffice cannot parse ReDim in a one-line If
                    ReDim Preserve otherValues(0 To 2 * otherCount)
                End If
        End Select
        i = i + 1
    Next item
    values = Empty
    ReDim Preserve otherValues(0 To otherCount) ' one extra element, because an array cannot be empty
    PackValues = Array(valueTypes, numericValues, otherValues, ReadNumberFormats(block, valueTypes))
End Function

' Returns the format of one numeric cell near the middle of each column. It identifies times, and codes such as 000001.
Private Function ReadNumberFormats(ByVal block As Range, ByRef valueTypes() As Byte) As Variant
    Dim formats() As Variant, rowCount As Long, columnIndex As Long, rowIndex As Long, attempt As Long
    rowCount = block.Rows.Count
    ReDim formats(0 To block.Columns.Count - 1)
    For columnIndex = 0 To UBound(formats)
        For attempt = 0 To rowCount - 1
            rowIndex = (rowCount \ 2 + attempt) Mod rowCount
            If valueTypes(columnIndex * rowCount + rowIndex) = vbDouble Then
                formats(columnIndex) = block.Cells(rowIndex + 1, columnIndex + 1).NumberFormat
                Exit For
            End If
        Next attempt
    Next columnIndex
    ReadNumberFormats = formats
End Function
#End If
