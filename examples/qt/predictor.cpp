/* Trains on a worker thread, with progress and Cancel, then predicts as you type.

       c++ -O2 -fPIC -I. examples/qt/predictor.cpp $(pkg-config --cflags --libs Qt6Widgets) \
           -o predictor && ./predictor examples/demo/boiling-points.csv

   The file is a plain CSV table: ids first, a column named smiles, and the values last. */
#include <QApplication>
#include <QFile>
#include <QFileDialog>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>
#include <QRegularExpression>
#include <QTextStream>
#include <QThread>
#include <QTimer>

#include <atomic>
#include <memory>
#include <vector>

#define GOSPA_IMPLEMENTATION
#define GOSPA_THREADS
#include "gospa.h"

using Molecule = std::unique_ptr<gospa_molecule, decltype(&gospa_molecule_free)>;

static Molecule read_smiles(const QString &smiles, gospa_error *error) {
    gospa_molecule *molecule = nullptr;
    gospa_molecule_from_smiles(nullptr, smiles.toUtf8().constData(), &molecule, error);
    return Molecule(molecule, gospa_molecule_free);
}

/* The worker thread owns this until it finishes; meanwhile the window touches only the atomics. */
struct Training {
    std::atomic<bool> cancel{false};
    std::atomic<int> percent{0};
    std::atomic<const char *> stage{"reading"};
    QString target, outcome;
    QStringList ids, bad_lines;
    std::vector<Molecule> molecules;
    std::vector<double> values;
    gospa_model *model = nullptr;
    gospa_library *library = nullptr;

    ~Training() {
        gospa_model_free(model);
        gospa_library_free(library);
    }

    static int report(void *user, const char *stage, double fraction) {
        auto *training = static_cast<Training *>(user);
        training->stage = stage;
        training->percent = static_cast<int>(100 * fraction);
        return training->cancel;
    }

    void read(QFile &file) {
        const QRegularExpression comma("\\s*,\\s*(?=([^\"]*\"[^\"]*\")*[^\"]*$)"); // not in quotes
        QTextStream text(&file);
        qsizetype smiles = -1;
        for (int line = 1; !text.atEnd() && !cancel; line++) {
            QStringList cells = text.readLine().trimmed().split(comma).replaceInStrings("\"", "");
            if (smiles < 0) {
                smiles = cells.indexOf(QRegularExpression("(?i)smiles"));
                target = cells.last();
            } else if (!cells.join("").isEmpty()) {
                bool is_number = false;
                double value = cells.last().toDouble(&is_number);
                Molecule molecule = read_smiles(cells.value(smiles), nullptr);
                if (!molecule || !is_number || !qIsFinite(value)) {
                    bad_lines << QString::number(line);
                    continue;
                }
                ids << cells.first();
                molecules.push_back(std::move(molecule));
                values.push_back(value);
            }
        }
    }

    QString run(const QString &path) {
        QFile file(path);
        if (!file.open(QIODevice::ReadOnly))
            return file.errorString();
        read(file);
        std::vector<gospa_molecule *> handles;
        std::vector<gospa_graph> graphs;
        for (const Molecule &molecule : molecules) {
            handles.push_back(molecule.get());
            graphs.push_back(gospa_molecule_graph(molecule.get()));
        }
        gospa_context context = {};
        context.progress = report;
        context.user = this;
        gospa_measurements data = {};
        data.count = handles.size();
        data.molecules = handles.data();
        data.values = values.data();
        gospa_error error;
        if (gospa_model_fit(&context, &data, nullptr, &model, &error) != GOSPA_OK ||
            gospa_library_create(&context, graphs.data(), graphs.size(), nullptr, &library,
                                 &error) != GOSPA_OK)
            return QString("No model: %1.").arg(error.message);
        return QString("Trained on %1 molecules.").arg(data.count) +
               (bad_lines.isEmpty() ? "" : " Could not read lines " + bad_lines.join(", ") + ".");
    }
};

class Window : public QWidget {
    QPushButton open{"&Open table..."}, cancel{"&Cancel"};
    QProgressBar bar;
    QLabel status{"Open a table of measured molecules."}, answer;
    QLineEdit smiles;
    QListWidget neighbours;
    QTimer timer;
    std::unique_ptr<Training> training;
    std::unique_ptr<QThread> worker;

    void set_busy(bool busy) {
        open.setEnabled(!busy);
        cancel.setEnabled(busy);
        smiles.setEnabled(!busy && training && training->library);
        answer.clear();
        neighbours.clear();
    }

    void show_progress() {
        bar.setValue(training->percent);
        status.setText(training->stage.load());
        if (!worker->isFinished())
            return;
        timer.stop();
        bar.setValue(training->library ? 100 : 0);
        status.setText(training->outcome);
        set_busy(false);
        smiles.setFocus();
    }

    void predict(const QString &text) {
        gospa_error error;
        gospa_prediction prediction;
        gospa_neighbour nearest[5];
        size_t found = 0;
        Molecule molecule = read_smiles(text, &error);
        gospa_molecule *handle = molecule.get();
        neighbours.clear();
        if (!handle || gospa_model_predict(nullptr, training->model, &handle, 1, nullptr,
                                           &prediction, &error) != GOSPA_OK) {
            answer.setText(error.message);
            return;
        }
        answer.setText(QString("%1: %2, with 95% between %3 and %4%5")
                           .arg(training->target, QString::number(prediction.mean, 'g', 4),
                                QString::number(prediction.lower95, 'g', 4),
                                QString::number(prediction.upper95, 'g', 4),
                                prediction.in_domain ? "" : " (outside the model's domain)"));
        gospa_graph graph = gospa_molecule_graph(handle);
        gospa_library_search(nullptr, training->library, &graph, 5, HUGE_VAL, nearest, &found,
                             nullptr);
        for (size_t k = 0; k < found; k++)
            neighbours.addItem(training->ids[static_cast<qsizetype>(nearest[k].index)] +
                               QString(": measured %1, at distance %2")
                                   .arg(training->values[nearest[k].index])
                                   .arg(nearest[k].distance, 0, 'f', 2));
    }

  public:
    Window() {
        auto *layout = new QGridLayout(this);
        layout->addWidget(&open, 0, 0);
        layout->addWidget(&bar, 0, 1);
        layout->addWidget(&cancel, 0, 2);
        for (QWidget *row : QWidgetList{&status, &smiles, &answer, &neighbours})
            layout->addWidget(row, layout->rowCount(), 0, 1, 3);
        for (QLabel *label : {&status, &answer}) {
            label->setTextFormat(Qt::PlainText); // the file's text is never markup
            label->setWordWrap(true);
        }
        smiles.setPlaceholderText("Type a SMILES");
        setWindowTitle("gospa");
        resize(560, 280);
        set_busy(false);
        connect(&open, &QPushButton::clicked, this,
                [this] { train(QFileDialog::getOpenFileName(this, {}, {}, "Tables (*.csv)")); });
        connect(&cancel, &QPushButton::clicked, this, [this] { training->cancel = true; });
        connect(&timer, &QTimer::timeout, this, &Window::show_progress);
        connect(&smiles, &QLineEdit::textChanged, this, &Window::predict);
    }

    ~Window() override {
        if (worker) {
            training->cancel = true;
            worker->wait();
        }
    }

    void train(const QString &path) {
        if (path.isEmpty())
            return;
        training = std::make_unique<Training>();
        worker.reset(QThread::create([this, path] { training->outcome = training->run(path); }));
        set_busy(true);
        worker->start();
        timer.start(50);
    }
};

int main(int argc, char **argv) {
    QApplication application(argc, argv);
    Window window;
    window.show();
    window.train(QApplication::arguments().value(1));
    return QApplication::exec();
}
