package behaviour

import (
	"archive/zip"
	"bytes"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/storage"
)

// Each sample file states the same fictional fact, which no message does.
const (
	deposit      = "The kiln deposit is 4817 euros"
	aboutDeposit = "how much is the kiln deposit?"
)

func samplePDF() []byte {
	text := "BT /F1 12 Tf 72 700 Td (" + deposit + ") Tj ET"
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(text), text),
	}
	pdf, offsets := []byte("%PDF-1.4\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", len(pdf))
		pdf = fmt.Appendf(pdf, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(pdf, "xref\n0 5\n%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", offsets, len(pdf))
}

func sampleSpreadsheet() []byte {
	const (
		schemas   = "http://schemas.openxmlformats.org/"
		relations = schemas + "officeDocument/2006/relationships"
		sheetML   = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	)
	link := func(kind, target string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="rId1" Type="` + relations + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range map[string]string{
		"[Content_Types].xml":        `<Types xmlns="` + schemas + `package/2006/content-types"/>`,
		"_rels/.rels":                link("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml":            `<workbook` + sheetML + ` xmlns:r="` + relations + `"><sheets><sheet name="Costs" sheetId="1" r:id="rId1"/></sheets></workbook>`,
		"xl/worksheets/sheet1.xml": `<worksheet` + sheetML + `><sheetData><row r="1">` +
			`<c r="A1" t="inlineStr"><is><t>Kiln deposit</t></is></c><c r="B1"><v>4817</v></c></row></sheetData></worksheet>`,
	} {
		must(must(archive.Create(name)).Write([]byte(content)))
	}
	must(0, archive.Close())
	return data.Bytes()
}

func sampleScreenshot() []byte {
	var data bytes.Buffer
	must(0, png.Encode(&data, image.NewGray(image.Rect(0, 0, 320, 200))))
	return data.Bytes()
}

var promptID = regexp.MustCompile(`\[[a-z]\d+\]`)

// readsFiles plays a model that sees the deposit in any image. It answers if it is shown
// an image or the amount, and cites the last id before that.
func readsFiles(r modelfake.Request) modelfake.Reply {
	if !r.Stream {
		return modelfake.Reply{Text: "A screenshot of an invoice. " + deposit}
	}
	before, _, found := strings.Cut(r.User, "4817")
	if len(r.Images) > 0 {
		before, _, found = strings.Cut(r.User, "shown as image 1")
	}
	if ids := promptID.FindAllString(before, -1); found && len(ids) > 0 {
		return modelfake.Reply{Text: "It is 4817 euros " + ids[len(ids)-1] + "."}
	}
	return modelfake.Reply{Text: "I do not know."}
}

func (w *world) startReadingFiles() {
	w.t.Helper()
	w.useModel(readsFiles)
	w.options.Files.Documents = true
	if w.options.Files.MaxWait == 0 {
		w.options.Files.MaxWait = *patience
	}
	w.start()
}

// awaitFile waits until the one file of a message in the general channel is in a state.
func (w *world) awaitFile(id chat.MessageID, state storage.FileState) {
	w.t.Helper()
	w.await("a file to be dealt with", func() bool {
		files := must(w.store.Attachments(chat.MessageRef{Channel: w.general.Channel, ID: id}))
		return len(files) == 1 && files[0].State == state
	})
}

// askBeneath mentions the bot in a reply to a message of the general channel, and returns its answer.
func (w *world) askBeneath(to chat.MessageID, text string) string {
	w.t.Helper()
	before := w.seen.count(agent.Answered, agent.Quoted)
	in, id := w.Reply(w.general, to, w.ben, w.Mention()+" "+text)
	w.awaitAnswers(before + 1)
	return textOf(w.Replies(in, id))
}

// wantForgotten checks that nothing brings the deposit back, Lorebot's own answers included.
func (w *world) wantForgotten() {
	w.t.Helper()
	w.tell(w.general, w.ana, "moving on")
	w.wantIn(w.ask(w.general, w.ben, aboutDeposit), "I do not know")
	for _, conversation := range must(w.store.Conversations(w.general.Channel)) {
		for _, m := range must(w.store.Messages(conversation.ID, storage.Range{})) {
			w.wantNotIn(m.Text, "4817")
		}
	}
	w.wantNotIn(w.lastPrompt(), "4817")
}

func TestAFileIsAnsweredFromUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	for name, sample := range map[string]struct {
		content     []byte
		place       string
		deleteWhole bool // the message, and not only its file
	}{
		"lease.pdf":   {content: samplePDF(), place: "page 1"},
		"budget.xlsx": {content: sampleSpreadsheet(), place: "sheet Costs", deleteWhole: true},
		"invoice.png": {content: sampleScreenshot()},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name == "lease.pdf" {
				t.Skip("the PDF engine takes seconds to start")
			}
			onBoth(t, func(w *world) {
				w.options.Files.DescribeImages = true
				w.startReadingFiles()
				message, file := w.PostFile(w.general, w.ana, "here it is", name, sample.content)
				w.wantIn(w.ask(w.general, w.ben, aboutDeposit), "4817", name, sample.place) // It waits for the file.
				w.wantIn(w.Replies(w.general, w.lastAsked())[0].Markup, linkTo(message))

				if sample.deleteWhole {
					w.Delete(w.general, message)
				} else {
					w.DeleteFile(file)
				}
				w.wantForgotten()
				if n := w.Downloads(); n != 1 {
					w.t.Errorf("the file was fetched %d times", n)
				}
			})
		})
	}
}

// lastAsked returns the newest mention in the general channel.
func (w *world) lastAsked() chat.MessageID {
	said := slices.DeleteFunc(must(w.store.Messages(w.general, storage.Range{})), func(m storage.Message) bool { return !m.Addressed })
	return said[len(said)-1].ID
}

func TestAnImageReachesTheModelOnlyWithAQuestion(t *testing.T) {
	onBoth(t, func(w *world) {
		w.startReadingFiles()
		message, file := w.PostFile(w.general, w.ana, "look", "invoice.png", sampleScreenshot())
		w.awaitFile(message, storage.FileUnread)
		if w.Downloads()+len(w.model.Requests()) > 0 {
			w.t.Error("an image was fetched or described unasked")
		}
		w.wantIn(w.askBeneath(message, aboutDeposit), "4817", "Ana in #general")
		if images := w.model.Requests()[0].Images; len(images) != 1 || images[0].Bounds().Dx() != 320 {
			w.t.Errorf("the model was shown %d images, or another one", len(images))
		}
		w.DeleteFile(file)
		w.wantForgotten()

		asking, _ := w.PostFile(w.general, w.ben, w.Mention()+" "+aboutDeposit, "mine.png", sampleScreenshot())
		w.awaitReply(w.general, asking, "4817")
	})
}

func TestAFollowUpInADMStillHasTheImage(t *testing.T) {
	onBoth(t, func(w *world) {
		dm := w.DM(w.ben)
		w.startReadingFiles()
		w.PostFile(dm, w.ben, aboutDeposit, "mine.png", sampleScreenshot())
		w.awaitAnswers(1)
		w.ask(dm, w.ben, "and when is it due?")
		w.wantIn(w.lastPrompt(), `"mine.png" from Ben: shown as image 1`, "when is it due?")
	})
}

func TestABrokenFileKeepsItsNameAndTheAskerIsToldWhy(t *testing.T) {
	onBoth(t, func(w *world) {
		w.startReadingFiles()
		for _, file := range []struct {
			name  string
			whole []byte
		}{{"budget.xlsx", sampleSpreadsheet()}, {"invoice.png", sampleScreenshot()}} {
			message, _ := w.PostFile(w.general, w.ana, "", file.name, file.whole[:len(file.whole)/2])
			w.askBeneath(message, "what does it say?")
			if told := regexp.MustCompile(file.name + ".*it is damaged or incomplete"); !told.MatchString(w.lastPrompt()) {
				w.t.Errorf("the prompt does not say why %s is missing:\n%s", file.name, w.lastPrompt())
			}
		}
	})
}

func TestTalkFlowsWhileADownloadHangsAndARestartResumesIt(t *testing.T) {
	onBoth(t, func(w *world) {
		w.options.Files.MaxWait = 50 * time.Millisecond
		w.startReadingFiles()
		w.HangDownload()
		hung, _ := w.PostFile(w.general, w.ana, "the lease", "lease.txt", []byte(deposit))
		w.await("the download to begin", func() bool { return w.Downloads() == 1 })

		w.tell(w.general, w.ben, "thanks")
		later, _ := w.PostFile(w.general, w.ana, "the rota", "rota.txt", []byte("Wren fires on Fridays"))
		w.await("a file to be queued", func() bool { return w.holds(w.general, later) })
		w.wantIn(w.ask(w.general, w.ben, aboutDeposit), "I do not know")
		w.awaitFile(hung, storage.FileWaiting)

		w.restart()
		w.awaitFile(hung, storage.FileRead)
		w.awaitFile(later, storage.FileRead)
		w.wantIn(w.ask(w.general, w.ben, aboutDeposit), "4817", "lease.txt")
	})
}

func TestAnImageThatIsDeletedWhileTheModelLooksIsNotAnsweredFrom(t *testing.T) {
	onBoth(t, func(w *world) {
		w.startReadingFiles()
		w.model.Handle(func(r modelfake.Request) modelfake.Reply {
			reply := readsFiles(r)
			if len(r.Images) > 0 {
				reply.Stall = make(chan struct{})
			}
			return reply
		})
		message, file := w.PostFile(w.general, w.ana, "look", "invoice.png", sampleScreenshot())
		in, asking := w.Reply(w.general, message, w.ben, w.Mention()+" "+aboutDeposit)
		w.await("the model to be shown the image", func() bool { return len(w.model.Requests()) > 0 })
		w.DeleteFile(file)
		w.awaitReply(in, asking, "I do not know")
	})
}

func TestAFileThatWasDeletedDuringAnOutageIsForgotten(t *testing.T) {
	onBoth(t, func(w *world) {
		w.startReadingFiles()
		message, file := w.PostFile(w.general, w.ana, "here it is", "lease.txt", []byte(deposit))
		w.awaitFile(message, storage.FileRead)
		w.whileStopped(func() { w.DeleteFile(file) })
		w.start()
		w.wantForgotten()
	})
}
